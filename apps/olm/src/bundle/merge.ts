// Upgrades a bundle's object in place. What the last bundle had and this one lacks goes, and what others added stays.
// Server-side apply is not used, because it refuses unknown and repeated fields that published bundles have.
import { fieldsOf, isList, isRecord, itemsOf, memberOf, type Manifest } from '@ballast/framework';
import type { Fields } from '../model/fields.ts';
import { isOlmManager } from '../model/names.ts';
import { identityIn, SHARED_LISTS } from './field-set.ts';

/** The merge patch that turns `live` into `wanted`. `fieldSet` is the last bundle's, if that is known. */
export function upgradePatch(wanted: Manifest, live: Manifest, fieldSet: object | undefined): Record<string, unknown> {
  const patch = fieldsOf(merged({ wanted, live, before: fieldSet ?? {} }, '', fieldSet !== undefined));
  // Kubernetes fills in the rules of an aggregated role.
  if (wanted.aggregationRule) patch.rules = undefined;
  else if (live.aggregationRule && patch.aggregationRule === null) patch.rules = wanted.rules ?? null;
  // The API server derived these from the old rules. Left there, `Egress` would cut off all traffic.
  const { spec } = patch;
  if (wanted.kind === 'NetworkPolicy' && isRecord(spec) && spec.egress === null) spec.policyTypes ??= null;
  if (!isRecord(patch.data)) return patch;
  // A blank in the bundle is a placeholder, such as for a password. It must not wipe what a user filled in.
  const wasGiven = (key: string): boolean => wanted.kind !== 'Secret' && key in fieldsOf(fieldsOf(fieldSet).data);
  const isFilledIn = (key: string): boolean => key in fieldsOf(live.data) && !wasGiven(key);
  const data = Object.entries(patch.data).filter(([key, value]) => value !== '' || !isFilledIn(key));
  return { ...patch, data: Object.fromEntries(data) };
}

type Versions = Record<'wanted' | 'live' | 'before', unknown>;

function merged({ wanted, live, before }: Versions, path: string, isKnown: boolean): unknown {
  if (SHARED_LISTS.has(path) && isList(live)) {
    const ours = itemsOf(wanted);
    const known = new Set([...itemsOf(before), ...ours.map((item) => identityIn(path, item))]);
    // With no field set, unknown entries are dropped: keeping an old bundle's rules would leave it rights. Secrets
    // stay.
    const mayKeep = isList(before) || (isKnown && before === undefined) || path.endsWith('ecrets');
    const clashes = (item: unknown): boolean =>
      path === 'spec.ports' && ours.some((one) => fieldsOf(one).name === fieldsOf(item).name);
    const entries = [
      ...ours,
      ...live.filter((item) => mayKeep && !known.has(identityIn(path, item)) && !clashes(item)),
    ];
    return entries.length > 0 ? entries : null;
  }
  const isAbsent = wanted === undefined || wanted === null;
  if (!isRecord(wanted) && !(isAbsent && isRecord(before)))
    return isAbsent ? (before === undefined ? undefined : null) : wanted;
  const [ours, theirs, old] = [fieldsOf(wanted), fieldsOf(live), fieldsOf(before)];
  const patch = Object.fromEntries(
    Object.keys({ ...old, ...ours }).map((key) => {
      const versions = { wanted: memberOf(ours, key), live: memberOf(theirs, key), before: memberOf(old, key) };
      return [key, merged(versions, path ? `${path}.${key}` : key, isKnown)];
    }),
  );
  // Empty is not absent: an empty selector selects everything.
  return isAbsent && Object.keys(theirs).every((key) => patch[key] === null) ? null : patch;
}

/** Takes out of a patch the data that a user has edited, unless the new bundle has changed that value too. */
export function keepingUserEdits(patch: Fields, live: Manifest, old: Manifest): Fields {
  return sparing(patch, live, (field, key, value) => {
    const [now, before] = [fieldsOf(live[field]), fieldsOf(old[field])];
    return (
      Object.hasOwn(now, key) &&
      Object.hasOwn(before, key) &&
      now[key] !== before[key] &&
      (value === null || value === before[key])
    );
  });
}

/** The same where the old bundle is not known. All data stays that `managedFields` shows another to have written. */
export function keepingOthersData(patch: Fields, live: Manifest, managedFields: readonly Fields[]): Fields {
  const others = managedFields.filter(({ manager }) => !isOlmManager(manager));
  return sparing(patch, live, (field, key) =>
    others.some(({ fieldsV1 }) => `f:${key}` in fieldsOf(fieldsOf(fieldsV1)[`f:${field}`])),
  );
}

function sparing(
  patch: Fields,
  live: Manifest,
  isSpared: (field: string, key: string, value: unknown) => boolean,
): Fields {
  const spared = ['data', 'binaryData'].flatMap((field) => {
    const changes =
      patch[field] === null
        ? Object.keys(fieldsOf(live[field])).map((key) => [key, null] as const)
        : Object.entries(fieldsOf(patch[field]));
    const kept = changes.filter(([key, value]) => !isSpared(field, key, value));
    return kept.length < changes.length ? [[field, Object.fromEntries(kept)] as const] : [];
  });
  return { ...patch, ...Object.fromEntries(spared) };
}
