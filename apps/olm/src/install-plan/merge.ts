// Upgrades a bundle's object in place. What the last bundle had and this one lacks goes, and what others added stays.
// Server-side apply is not used, because it refuses unknown and repeated fields that published bundles have.
import { formatJson, isList, isRecord, type Manifest } from '@ballast/framework';

/** The outline of the object as the last bundle had it: its keys, and the names in its shared lists. */
const OUTLINE = 'ballast.dev/bundle-fields';

/** Lists to which others add entries. Any other list is the bundle's alone. */
const SHARED_LISTS = ['imagePullSecrets', 'secrets', 'subjects', 'spec.ports'];
const MAX_OUTLINE = 32_768;

function identityOf(item: unknown): string {
  return isRecord(item) ? formatJson([item.kind, item.namespace, item.port ?? item.name]) : '';
}

function outlineOf(value: unknown, path: string): unknown {
  if (isList(value)) return SHARED_LISTS.includes(path) ? value.map(identityOf) : 0;
  if (!isRecord(value)) return 0;
  const members = Object.entries(value).filter(([, member]) => member !== undefined && member !== null);
  return Object.fromEntries(members.map(([key, member]) => [key, outlineOf(member, path ? `${path}.${key}` : key)]));
}

/** Adds the outline, which has no values, and so no Secret's either. */
export function outlined(object: Manifest): Manifest {
  const { apiVersion, kind, metadata, ...body } = object;
  const outline = JSON.stringify(
    outlineOf({ ...body, metadata: { labels: metadata.labels, annotations: metadata.annotations } }, ''),
  );
  return {
    ...object,
    metadata: {
      ...metadata,
      annotations: { ...metadata.annotations, [OUTLINE]: outline.length > MAX_OUTLINE ? '{}' : outline },
    },
  };
}

/** The merge patch that turns `live` into the new bundle's `wanted`. */
export function upgradePatch(wanted: Manifest, live: Manifest): Record<string, unknown> {
  let before: unknown;
  try {
    before = JSON.parse(live.metadata.annotations?.[OUTLINE] ?? '{}');
  } catch {
    before = {};
  }
  const patch = merged({ wanted, live, before }, '');
  if (!isRecord(patch)) return {};
  // Another controller gathers these rules, and fills in what a Secret leaves empty.
  if (wanted.aggregationRule) patch.rules = undefined;
  for (const field of wanted.kind === 'Secret' ? ['data', 'stringData'] : []) {
    const values = patch[field];
    if (isRecord(values)) patch[field] = Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ''));
  }
  return patch;
}

function merged({ wanted, live, before }: Record<'wanted' | 'live' | 'before', unknown>, path: string): unknown {
  if (SHARED_LISTS.includes(path) && isList(live)) {
    const ours = isList(wanted) ? wanted : [];
    const known = new Set([...(isList(before) ? before : []), ...ours.map(identityOf)]);
    // With no record, as after the original, a port or a subject is more likely the old bundle's than a user's.
    const mayKeep = isList(before) || path.endsWith('ecrets');
    const clashes = (item: unknown): boolean =>
      path === 'spec.ports' && ours.some((one) => isRecord(one) && isRecord(item) && one.name === item.name);
    return [...ours, ...live.filter((item) => mayKeep && !known.has(identityOf(item)) && !clashes(item))];
  }
  const isAbsent = wanted === undefined || wanted === null;
  if (!isRecord(wanted) && !(isAbsent && isRecord(before)))
    return isAbsent ? (before === undefined ? undefined : null) : wanted;
  const [ours, theirs, old] = [wanted, live, before].map((value) => (isRecord(value) ? value : {}));
  return Object.fromEntries(
    Object.keys({ ...old, ...ours }).map((key) => [
      key,
      merged({ wanted: ours?.[key], live: theirs?.[key], before: old?.[key] }, path ? `${path}.${key}` : key),
    ]),
  );
}
