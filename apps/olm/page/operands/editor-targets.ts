import type { OperatorDetails } from '../../src/packages/contract.ts';

/** A warning, if the operator would not act on an object in this namespace. */
export function whyNotServed(
  { displayName, targets, installedIn }: OperatorDetails,
  namespace: string | undefined,
): string | undefined {
  if (!namespace || targets.length === 0 || targets.includes(namespace)) return undefined;
  // A copy does not say which other namespaces its operator serves.
  return installedIn
    ? `${displayName} serves ${targets.join(', ')}, and may not serve namespace ${namespace}.`
    : `${displayName} does not serve namespace ${namespace}, and will not act on an object there. It serves ${targets.join(', ')}.`;
}
