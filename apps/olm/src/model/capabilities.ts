import { formatJson, messageOf, parseWith } from '@ballast/framework';
import { type Property, PROPERTY_VALUES } from '@ballast/olm-api';
import { apiName, parseConstraint, type Requirement, testFor } from './requirement.ts';

/** What a bundle or an installed CSV provides and requires. */
export interface Capabilities {
  name: string;
  /** Empty for a CSV that was applied by hand. */
  packageName: string;
  version: string;
  apis: string[];
  labels: string[];
  requirements: Requirement[];
  /** Its properties, without manifests and descriptive text. As text they take a fraction of the memory. */
  propertiesJson: string;
}

const PROPERTY_LIMITS = { bytes: 1024 * 1024, depth: 64 } as const;

/** Reads properties. A catalog repeats most of them in each version, so each distinct one is read and kept once. */
export class CapabilityReader {
  readonly #apis = new Map<string, string>();
  readonly #requirements = new Map<string, Requirement>();
  readonly #beforeKeep: (propertiesJson: string) => void;

  /** `beforeKeep` is called with each bundle's properties before they are kept. It throws to enforce a memory limit. */
  constructor(beforeKeep: (propertiesJson: string) => void = () => {}) {
    this.#beforeKeep = beforeKeep;
  }

  read(name: string, all: readonly Property[]): Capabilities {
    const properties = all.filter(({ type }) => type !== 'olm.bundle.object' && type !== 'olm.csv.metadata');
    const propertiesJson = formatProperties(properties);
    this.#beforeKeep(propertiesJson);
    const found: Capabilities = {
      name,
      packageName: '',
      version: '',
      apis: [],
      labels: [],
      requirements: [],
      propertiesJson,
    };
    const apis = new Set<string>();
    for (const { type, value } of properties) {
      const subject = `property ${type}`;
      if (type === 'olm.package') {
        ({ packageName: found.packageName, version: found.version } = parseWith(PROPERTY_VALUES[type], value, subject));
      } else if (type === 'olm.gvk') {
        apis.add(this.#api(apiName(parseWith(PROPERTY_VALUES[type], value, subject))));
      } else if (type === 'olm.label') found.labels.push(parseWith(PROPERTY_VALUES[type], value, subject).label);
      else {
        const requirement = requirementOf({ type, value });
        if (requirement) found.requirements.push(this.#checked(requirement, subject));
      }
    }
    found.apis = [...apis];
    return found;
  }

  #api(name: string): string {
    if (!this.#apis.has(name)) this.#apis.set(name, name);
    return this.#apis.get(name) ?? name;
  }

  #checked(requirement: Requirement, subject: string): Requirement {
    const key = formatJson(requirement);
    const known = this.#requirements.get(key);
    if (known) return known;
    try {
      testFor(requirement);
    } catch (cause) {
      throw new Error(`${subject}: ${messageOf(cause)}`, { cause });
    }
    this.#requirements.set(key, requirement);
    return requirement;
  }
}

function requirementOf({ type, value }: Property): Requirement | undefined {
  const subject = `property ${type}`;
  switch (type) {
    case 'olm.gvk.required':
      return { type: 'api', api: apiName(parseWith(PROPERTY_VALUES[type], value, subject)) };
    case 'olm.label.required':
      return { type: 'label', label: parseWith(PROPERTY_VALUES[type], value, subject).label };
    case 'olm.package.required': {
      const { packageName, versionRange } = parseWith(PROPERTY_VALUES[type], value, subject);
      return { type: 'package', packageName, range: versionRange };
    }
    default:
      return type === 'olm.constraint' ? parseConstraint(value) : undefined;
  }
}

function formatProperties(properties: readonly Property[]): string {
  if (nestsDeeper(properties, PROPERTY_LIMITS.depth)) {
    throw new Error(`its properties nest deeper than the limit of ${PROPERTY_LIMITS.depth} levels`);
  }
  const json = formatJson(properties);
  if (json.length > PROPERTY_LIMITS.bytes) throw new Error('its properties are larger than the limit of 1 MiB');
  return json;
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => nestsDeeper(member, levels - 1));
}

/** Whether `provider` meets one of an operator's requirements. A rule past its limit counts as met, to be safe. */
export function dependsOn({ requirements }: Capabilities, provider: Capabilities): boolean {
  try {
    return requirements.some((requirement) => testFor(requirement)(provider));
  } catch {
    return true;
  }
}
