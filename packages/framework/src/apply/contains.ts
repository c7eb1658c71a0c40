import { parseQuantity } from '../core/api/quantity.ts';
import { isList, isRecord, jsonEqual, memberOf } from '../core/values/json.ts';

const words = (text: string): Set<string> => new Set(text.split(' '));

// A missing entry in these tables costs one needless request, but a wrong one hides drift. So they name only what is
// known of Kubernetes' own kinds.
const QUANTITY_MAPS = words('limits requests hard capacity overhead');
const QUANTITY_FIELDS = words('sizeLimit divisor averageValue');
/** A CRD's schema holds these as floats, so the server itself rounds an int64 there. */
const FLOAT_FIELDS = words('minimum maximum multipleOf');
/** Fields that the server leaves out when they are `false`, `0` or `{}`. */
const OMITTED_WHEN_ZERO = words(
  'readOnly hostNetwork hostPID hostIPC stdin stdinOnce tty paused publishNotReadyAddresses hostPort ' +
    'initialDelaySeconds minReadySeconds preserveUnknownFields ' +
    'labels annotations data binaryData nodeSelector selector matchLabels limits requests properties',
);
/** Maps, in which an empty string is a value and is kept. */
const STRING_MAPS = words('labels annotations data binaryData nodeSelector selector matchLabels');
/** Lists that are merged by key, where other writers' entries survive an apply. */
const SHARED_LISTS = words(
  'ownerReferences finalizers containers initContainers env volumes volumeMounts ports imagePullSecrets hostAliases',
);
/** Values that an apply replaces whole, so that an added key is drift. */
const EXACT = words('selector nodeSelector podSelector namespaceSelector matchLabels');

/** Whether `live` still has everything in `desired`, allowing for what the server adds and normalises. */
export function contains(live: unknown, desired: unknown, { builtIn }: { builtIn: boolean }): boolean {
  return compare(live, desired, { field: '', parent: '', builtIn });
}

/** Where a value stands. The items of a list `x` have the field `x[]`, and the list's parent. */
interface Position {
  field: string;
  parent: string;
  builtIn: boolean;
}

function compare(have: unknown, want: unknown, position: Position): boolean {
  const { field, parent, builtIn } = position;
  if (have === want || want === undefined) return true;
  if (have === undefined || have === null) return want === null || (builtIn && isOmittedByServer(want, field, parent));
  if (isList(want)) return isList(have) && compareLists(have, want, position);
  if (isRecord(want)) return isRecord(have) && compareRecords(have, want, position);
  if (jsonEqual(have, want)) return true;
  if (builtIn && FLOAT_FIELDS.has(field)) return typeof want === 'bigint' && Number(want) === Number(have);
  return builtIn && isQuantity(position) && isSameQuantity(have, want);
}

function isQuantity({ field, parent }: Position): boolean {
  return QUANTITY_MAPS.has(parent) || QUANTITY_FIELDS.has(field) || (parent === 'target' && field === 'value');
}

function compareLists(have: unknown[], want: unknown[], position: Position): boolean {
  const itemPosition = { ...position, field: `${position.field}[]` };
  if (have.length === want.length) return want.every((item, index) => compare(have[index], item, itemPosition));
  const shared = SHARED_LISTS.has(position.field) && (position.builtIn || position.parent === 'metadata');
  return shared && want.every((item) => have.some((candidate) => compare(candidate, item, itemPosition)));
}

function compareRecords(have: Record<string, unknown>, want: Record<string, unknown>, position: Position): boolean {
  const { field, parent, builtIn } = position;
  const exact = builtIn && (EXACT.has(field) || (field === 'rules[]' && parent === ''));
  if (exact && Object.keys(have).some((key) => memberOf(want, key) === undefined)) return false;
  // The protocol is part of a port's key, so one of another protocol is another port.
  if (builtIn && field === 'ports[]' && (have.protocol ?? 'TCP') !== (want.protocol ?? 'TCP')) return false;
  // The maps in a LimitRange's entry hold quantities, under names such as `default` that mean other things elsewhere.
  const inside = parent === 'limits[]' ? 'limits' : field;
  return Object.keys(want).every((key) =>
    compare(memberOf(have, key), want[key], { field: key, parent: inside, builtIn }),
  );
}

function isOmittedByServer(value: unknown, field: string, parent: string): boolean {
  if (isList(value)) return value.length === 0;
  if (value === '') return !STRING_MAPS.has(parent);
  const empty = isRecord(value) && Object.values(value).every((member) => member === undefined);
  return (empty || value === false || value === 0 || value === 0n) && OMITTED_WHEN_ZERO.has(field);
}

function isSameQuantity(have: unknown, want: unknown): boolean {
  if (typeof have !== 'string' || !['string', 'number', 'bigint'].includes(typeof want)) return false;
  const amount = parseQuantity(String(want));
  return amount !== undefined && amount === parseQuantity(have);
}
