const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** Reads a quantity such as `500m` or `1Gi` as a number, or returns `undefined` if it is not one. */
export function parseQuantity(quantity: string | number): number | undefined {
  const match = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/.exec(String(quantity));
  if (!match) return undefined;
  const [, digits = '', binary, exponent, decimal = ''] = match;
  if (binary) return Number(digits) * 1024 ** ('KMGTPE'.indexOf(binary) + 1);
  // Going through text keeps `100m` and `0.1` the same double.
  return Number(`${digits}e${exponent ?? DECIMAL_EXPONENTS[decimal] ?? 0}`);
}
