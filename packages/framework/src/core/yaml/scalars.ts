// What kubectl makes of a scalar that has no quotes. It follows neither YAML 1.1 nor 1.2.
import { integerValue } from '../values/json-text.ts';

type Scalar = string | number | bigint | boolean | null;

function spellings(words: string, value: Scalar): [string, Scalar][] {
  return words.split(' ').map((word) => [word, value]);
}

const WORDS = new Map([
  ...spellings('y Y yes Yes YES true True TRUE on On ON', true),
  ...spellings('n N no No NO false False FALSE off Off OFF', false),
  ...spellings(' ~ null Null NULL', null),
  ...spellings('.inf .Inf .INF +.inf +.Inf +.INF', Infinity),
  ...spellings('-.inf -.Inf -.INF', -Infinity),
  ...spellings('.nan .NaN .NAN', NaN),
]);

const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
/** Elsewhere in a number, underscores may stand anywhere. */
const BARE_FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;
/** The patterns above take memory for each underscore. */
const MAX_NUMBER_LENGTH = 10_000;

/** The value of a plain scalar. Text that stands for nothing else comes back as it is. */
export function plainValue(source: string): Scalar {
  if (source.length > MAX_NUMBER_LENGTH) return source;
  const word = WORDS.get(source);
  if (word !== undefined) return word;
  if (!/^[-+\d]/.test(source) && !BARE_FRACTION.test(source)) return source;
  const digits = source.replaceAll('_', '');
  return integerOf(digits) ?? (FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : source);
}

function integerOf(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text.replace(/^0b([-+])(?=[01])/, '$10b')) ?? [];
  // Converting a huge run of digits takes long.
  if (digits === undefined || digits.length > 100) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const exact = sign === '-' ? -size : size;
  const fits = exact === (sign ? BigInt.asIntN(64, exact) : BigInt.asUintN(64, exact));
  return fits ? integerValue(exact) : undefined;
}
