// Plain objects for tables of pure rules. All are in namespace `own`, unless a case says otherwise.
import { matchesSelector, timestamp } from '@ballast/framework';
import { ownerLabels } from '../model/ownership.ts';
import { csvOf } from './samples.fixture.ts';

const LONG_AGO = '2020-01-01T00:00:00Z';

const metadataOf = (name, more = {}) => ({
  name,
  namespace: 'own',
  uid: `uid-${more.namespace ?? 'own'}-${name}`,
  creationTimestamp: LONG_AGO,
  ...more,
});

/** These objects, read as a controller reads its cache. */
export function cacheOf(...objects) {
  const list = ({ kind }, { namespace, selector = {} } = {}) =>
    objects.filter(
      ({ metadata, ...object }) =>
        object.kind === kind &&
        (!namespace || metadata.namespace === namespace) &&
        matchesSelector(selector, metadata.labels),
    );
  return {
    list,
    get: (kind, { name, namespace }) =>
      list(kind, { namespace: kind.namespaced ? namespace : undefined }).find(({ metadata }) => metadata.name === name),
    lookup: (kind, index, value, limit) =>
      list(kind)
        .filter((object) => index(object).includes(value))
        .slice(0, limit),
  };
}

/** An installed CSV, from a name such as `app.v1.0.0`. */
export function csv(name, { namespace = 'own', status, metadata, ...spec } = {}) {
  const [packageName, version] = name.split('.v');
  const properties = [{ type: 'olm.package', value: { packageName, version } }];
  const labels = { [`operators.coreos.com/${packageName}.${namespace}`]: '' };
  const annotations = { 'operatorframework.io/properties': JSON.stringify({ properties }) };
  return {
    ...csvOf(packageName, version, spec),
    metadata: metadataOf(name, { namespace, labels, annotations, ...metadata }),
    status,
  };
}

/** The labels of an object that OLM made for a CSV. */
export const ownedByCsv = ({ metadata }) => ({ ...metadata.labels, ...ownerLabels(metadata), 'olm.managed': 'true' });

export const subscription = (name, spec, metadata) => ({
  kind: 'Subscription',
  metadata: metadataOf(name, metadata),
  spec: { name, source: 'main', sourceNamespace: 'olm', ...spec },
});

/** A Subscription that came from a backup, by default just now, with a record of this CSV. */
export function restored(name, { spec, creationTimestamp = timestamp(), ...more } = {}) {
  const [packageName, version] = name.split('.v');
  const record = { packageName, name, version, namespace: 'own', uid: 'in-the-old-cluster', ...more };
  const annotations = { 'ballast.dev/installed': JSON.stringify(record) };
  return subscription(packageName, spec, { creationTimestamp, annotations });
}

export function target(name, more) {
  const [packageName] = name.split('.v');
  const catalog = { name: 'main', namespace: 'olm' };
  return { catalog, packageName, channel: 'stable', csv: name, subscription: packageName, ...more };
}

export const plan = (targets, { approved = true, status } = {}) => ({
  kind: 'InstallPlan',
  metadata: metadataOf('install-1', { annotations: { 'ballast.dev/targets': JSON.stringify(targets) } }),
  spec: { approved, generation: 1 },
  status,
});

/** The CRD of Widgets. `versions` gives the fields of each; the last is the storage version. */
export function crd(versions, { stored, metadata, ...spec } = {}) {
  const names = Object.keys(versions);
  const schemaOf = (fields) => ({ type: 'object', properties: Object.fromEntries(fields.map((name) => [name, {}])) });
  return {
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com', labels: { 'olm.managed': 'true' }, ...metadata },
    spec: {
      versions: names.map((name) => ({
        name,
        served: true,
        storage: name === names.at(-1),
        schema: { openAPIV3Schema: schemaOf(versions[name]) },
      })),
      ...spec,
    },
    status: { storedVersions: stored ?? names.slice(-1) },
  };
}
