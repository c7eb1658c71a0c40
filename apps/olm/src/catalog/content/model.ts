// What every catalog format is read into. Only the upgrade graph is in memory; `read` fetches the rest from disk.
import type { ChannelEntry } from '@ballast/olm-api';
import type { Capabilities } from '../../model/capabilities.ts';

/** Where an operator can run. What its catalog does not say is left out. */
export interface Compatibility {
  installModes?: string[];
  minKubeVersion?: string;
}

/** An object of a file-based catalog that is kept on disk. */
export interface StoredObject {
  file: string;
  read(): unknown;
}

export interface Bundle extends Capabilities, StoredObject {
  release: string | undefined;
  image: string | undefined;
  /** Whether the catalog holds its manifests. */
  inline: boolean;
  /** The legacy property `olm.deprecated`, which forbids installing it. */
  isLegacyDeprecated: boolean;
  deprecation?: string;
  compatibility(): Compatibility;
}

export interface Channel extends StoredObject {
  name: string;
  entries: ChannelEntry[];
  /** From the head down `replaces`, without the skipped entries. It is empty if there is a `fault`. */
  installable: ChannelEntry[];
  /** Why it cannot be followed. */
  fault?: string;
  deprecation?: string;
}

export interface Package {
  name: string;
  definition?: StoredObject;
  deprecations?: StoredObject;
  defaultChannel: string;
  /** The default first, and the others by name. */
  channels: Map<string, Channel>;
  bundles: Map<string, Bundle>;
  deprecation?: string;
}

export interface Problem {
  /** `unreadable` content is missing from the catalog. What is `invalid` was read, and breaks a rule. */
  severity: 'unreadable' | 'invalid' | 'warning';
  file: string;
  /** The one package that it affects. Without it, an `unreadable` problem may hide any package. */
  packageName?: string;
  message: string;
  /** An `invalid` file that is left out. Nothing in it looks like a part of any package. */
  isOmission?: boolean;
  /** The message starts with the path of `file`, or of a file within it. */
  namesFile?: boolean;
}

/** A bundle that may be installed as a dependency, with the first channel that offers it. */
export interface AvailableBundle {
  bundle: Bundle;
  channel: string;
}

/** Every list is in order of preference. */
export interface BundleIndex {
  all: AvailableBundle[];
  byPackage: Map<string, AvailableBundle[]>;
  byApi: Map<string, AvailableBundle[]>;
}

/** Disposing of it frees its disk space, and `read` fails from then on. */
export interface Catalog extends Disposable {
  /** By name. */
  packages: ReadonlyMap<string, Package>;
  available: BundleIndex;
  /** Objects of schemas that OLM does not know. */
  others: readonly StoredObject[];
  problems: readonly Problem[];
}

/** Whether a catalog lacks something that its files hold. */
export function isDataLoss({ severity, isOmission = false }: Problem): boolean {
  return severity === 'unreadable' || isOmission;
}

/** Orders unreadable content first, since it often causes the other problems. */
export function bySeverity(a: Problem, b: Problem): number {
  const order = ['unreadable', 'invalid', 'warning'];
  return order.indexOf(a.severity) - order.indexOf(b.severity);
}

export function describeProblem({ file, message, namesFile }: Problem): string {
  return namesFile ? message : `${file}: ${message}`;
}

/** The read error of a part of the catalog that may hold this package. With one, what seems absent may not be. */
export function readErrorFor({ problems }: Catalog, packageName: string | undefined): string | undefined {
  const unreadable = problems.filter(({ severity }) => severity === 'unreadable');
  const cause = unreadable.find((one) => one.packageName === packageName) ?? unreadable.find((one) => !one.packageName);
  return cause && describeProblem(cause);
}
