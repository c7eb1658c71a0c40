import type { Api, OperatorDetails } from '../../src/packages/contract.ts';
import { pathOf, type Query } from '../data/api.ts';

/** One kind of one installed operator. */
export interface Operands {
  operator: OperatorDetails;
  api: Api;
}

/** No object can have this name. */
export const CREATE = '~new';

export function pagePath({ operator, api }: Operands, parts: string[] = [], namespace?: string): string {
  return pathOf(['operators', operator.namespace, operator.name, api.name, ...parts], { namespace });
}

export function apiPath({ operator, api }: Operands, parts: string[], query?: Query): string {
  return pathOf(['operators', operator.namespace, operator.name, 'apis', api.name, ...parts], query);
}

export function breadcrumbsOf(operands: Operands): [string, string][] {
  const { operator, api } = operands;
  return [
    ['Installed', '/operators'],
    [operator.displayName, pathOf(['operators', operator.namespace, operator.name])],
    [api.displayName || api.kind, pagePath(operands)],
  ];
}
