// Documents that are past a limit. Parsed whole, each takes far more memory than the tests allow.
const MILLION = 1_000_000;
const VALUES = 'the limit of 1000000 values';

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const aliases = (levels) => times(levels, (n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(10)}]`).join('\n');
const keys = (format) => times(MILLION + 1, (index) => format(index.toString(36))).join('');

/** By file name: a function that makes its text, and the limit that it is refused with. */
export const OVERSIZED = {
  'wide.json': [() => `{"schema":"x","v":[${'{},'.repeat(10 * MILLION)}{}]}`, VALUES],
  'deep.json': [() => `{"schema":"x","v":${'['.repeat(10 * MILLION)}${']'.repeat(10 * MILLION)}}`, '200 levels'],
  'small-deep.json': [() => `{"schema":"x","v":${'['.repeat(300)}${']'.repeat(300)}}`, '200 levels'],
  'keys.json': [() => `{"schema":"x",${keys((key) => `"${key}":{},`)}"v":0}`, VALUES],
  'one-line.json': [() => '{}'.repeat(10 * MILLION), VALUES],
  'long.json': [() => `{"schema":"x","v":"${'x'.repeat(65 * 2 ** 20)}"}`, 'the limit of 64 MiB'],
  'wide.yaml': [() => `schema: x\nv: [${'{},'.repeat(10 * MILLION)}]`, VALUES],
  'deep.yaml': [() => `schema: x\nv: ${'['.repeat(10 * MILLION)}`, '200 levels'],
  'keys.yaml': [() => `schema: x\nv: {${keys((key) => `k${key}: 1,`)}}`, VALUES],
  'lines.yaml': [() => `schema: x\nv: |\n${' a\n'.repeat(10 * MILLION)}`, '1000000 lines and escapes'],
  'escapes.yaml': [() => `schema: x\nv: "${'\\n'.repeat(10 * MILLION)}"`, '1000000 lines and escapes'],
  'alias-values.yaml': [() => `schema: x\na0: &a0 []\n${aliases(12)}`, VALUES],
  'alias-text.yaml': [() => `schema: x\na0: &a0 ${'x'.repeat(10_000)}\n${aliases(5)}`, 'the limit of 64 MiB'],
};

export const textOf = (name) => OVERSIZED[name][0]();

/** Room for OLM itself and for one document at the limits, and a quarter of what OLM's own pod has. */
export const HEAP_CAP = ['--max-old-space-size=256', '--max-semi-space-size=4'];
