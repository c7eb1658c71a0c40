import type { Need } from '../../src/packages/contract.ts';

/** A right on one of OLM's own kinds. */
export function olmNeed(verb: string, resource: string, namespace: string, name?: string): Need {
  return { verb, group: 'operators.coreos.com', resource, namespace, name };
}
