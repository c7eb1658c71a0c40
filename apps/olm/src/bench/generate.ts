// A large catalog with the proportions of real ones: about 30 kB for each bundle, most of it descriptors and text.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Newer catalogs describe a CSV in `olm.csv.metadata`, and older ones hold it whole, in base64. */
type Style = 'metadata' | 'inline';

export interface Shape {
  style: Style;
  packages: number;
  versions: number;
}

const KINDS = ['Cluster', 'Backup', 'Restore', 'User'];
const SENTENCE = 'It keeps the service running, and backs its data up on the schedule that you choose. ';

export const packageName = (index: number): string => `operator-${String(index).padStart(4, '0')}`;

/** Writes one JSON-lines file for each package. Returns the bytes written. */
export function generateCatalog(folder: string, shape: Shape): number {
  let bytes = 0;
  for (let index = 0; index < shape.packages; index++) {
    const text = packageObjects(index, shape)
      .map((object) => `${JSON.stringify(object)}\n`)
      .join('');
    mkdirSync(join(folder, packageName(index)), { recursive: true });
    writeFileSync(join(folder, packageName(index), 'catalog.json'), text);
    bytes += text.length;
  }
  return bytes;
}

function packageObjects(index: number, shape: Shape): object[] {
  const name = packageName(index);
  const versions = Array.from({ length: shape.versions }, (_, minor) => `1.${minor}.0`);
  const entries = versions.map((version, minor) => ({
    name: `${name}.v${version}`,
    replaces: minor > 0 ? `${name}.v1.${minor - 1}.0` : undefined,
    skipRange: minor > 2 ? `>=1.${minor - 3}.0 <${version}` : undefined,
  }));
  return [
    {
      schema: 'olm.package',
      name,
      defaultChannel: 'stable',
      icon: { base64data: 'QUJD'.repeat(1500), mediatype: 'image/png' },
    },
    { schema: 'olm.channel', package: name, name: 'stable', entries },
    { schema: 'olm.channel', package: name, name: 'legacy', entries: entries.slice(0, shape.versions / 2) },
    ...versions.map((version) => bundleObject(index, version, shape)),
  ];
}

function bundleObject(index: number, version: string, { style, packages }: Shape): object {
  const name = packageName(index);
  const api = (owner: number, kind: string): object => ({
    group: `${packageName(owner)}.example.com`,
    version: 'v1',
    kind,
  });
  // Each of the first 300 needs an API of one package and an older version of another, which may need more in turn.
  const requirements =
    index < packages * 0.6
      ? [
          { type: 'olm.gvk.required', value: api(index + 100, 'Cluster') },
          {
            type: 'olm.package.required',
            value: { packageName: packageName(400 + (index % 100)), versionRange: `<1.${10 + (index % 7)}.0` },
          },
        ]
      : [];
  const described = description(name, style === 'inline' ? 14 : 22);
  const csv = {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: `${name}.v${version}` },
    spec: { ...described, version },
  };
  const image = `registry.example.com/${name}@sha256:${'0123456789abcdef'.repeat(4)}`;
  return {
    schema: 'olm.bundle',
    package: name,
    name: `${name}.v${version}`,
    image,
    relatedImages: KINDS.map((kind) => ({ name: kind, image })),
    properties: [
      { type: 'olm.package', value: { packageName: name, version } },
      ...KINDS.map((kind) => ({ type: 'olm.gvk', value: api(index, kind) })),
      ...requirements,
      style === 'metadata'
        ? { type: 'olm.csv.metadata', value: described }
        : { type: 'olm.bundle.object', value: { data: Buffer.from(JSON.stringify(csv)).toString('base64') } },
    ],
  };
}

function description(name: string, fields: number): object {
  const settings = Array.from({ length: fields }, (_, field) => `setting${field}`);
  const examples = KINDS.map((kind) => ({ kind, spec: Object.fromEntries(settings.map((field) => [field, name])) }));
  return {
    displayName: name,
    description: `## About\n\n${SENTENCE.repeat(70)}`,
    annotations: { 'alm-examples': JSON.stringify(examples, undefined, 2), capabilities: 'Deep Insights' },
    minKubeVersion: '1.25.0',
    installModes: ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
      type,
      supported: true,
    })),
    crdDescriptions: {
      owned: KINDS.map((kind) => ({
        name: `${kind.toLowerCase()}s.${name}.example.com`,
        version: 'v1',
        kind,
        specDescriptors: settings.map((path) => ({
          path,
          displayName: path,
          description: SENTENCE,
          'x-descriptors': ['urn:alm:descriptor:com.tectonic.ui:text'],
        })),
      })),
    },
  };
}
