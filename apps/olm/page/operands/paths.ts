import type { Need, OperatorDetails } from '../../src/packages/contract.ts';
import { pathOf, type Query } from '../data/api.ts';

/** One kind of one installed operator. */
export interface Operands {
  operator: OperatorDetails;
  api: OperatorDetails['apis'][number];
}

/** No object can have this name. */
export const CREATE = '~new';

export function pagePath({ operator, api }: Operands, parts: string[] = [], namespace?: string): string {
  return pathOf(['operators', operator.namespace, operator.name, api.name, ...parts], { namespace });
}

export function apiPath({ operator, api }: Operands, parts: string[], query?: Query): string {
  return pathOf(['operators', operator.namespace, operator.name, 'apis', api.name, ...parts], query);
}

export function needOf({ api }: Operands, verb: string, { namespace, name }: Pick<Need, 'namespace' | 'name'>): Need {
  const resource = api.name.replace(/\..*/, '');
  return { verb, group: api.group, resource, name, namespace: api.namespaced ? namespace : undefined };
}

export function breadcrumbsOf(operands: Operands): [string, string][] {
  const { operator, api } = operands;
  return [
    ['Installed', '/operators'],
    [operator.displayName, pathOf(['operators', operator.namespace, operator.name])],
    [api.displayName || api.kind, pagePath(operands)],
  ];
}
