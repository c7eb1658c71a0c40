import type { LabelSelector } from '@ballast/framework/kinds';
import { StatusError } from '../packages/status-error.ts';

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

/** Reads a `labelSelector` or `fieldSelector` query parameter. */
export function parseSelector(text: string): { matchExpressions: Requirement[] } {
  const terms = text.match(/(?:[^,(]|\([^)]*\))+/g) ?? [];
  return { matchExpressions: terms.map((term) => parseTerm(term.trim())) };
}

function parseTerm(term: string): Requirement {
  const [, negated, bare] = /^(!?)\s*([\w./-]+)$/.exec(term) ?? [];
  if (bare) return { key: bare, operator: negated ? 'DoesNotExist' : 'Exists' };
  const [, key, sign, value = ''] =
    /^([\w./-]+)\s*(==|=|!=)([^=]*)$/.exec(term) ?? /^([\w./-]+)\s+(in|notin)\s*\((.*)\)$/.exec(term) ?? [];
  if (!key)
    throw new StatusError(
      400,
      'BadRequest',
      `"${term.slice(0, 100)}" is not a selector. Write KEY=VALUE or KEY in (A,B).`,
    );
  return {
    key,
    operator: sign === '!=' || sign === 'notin' ? 'NotIn' : 'In',
    values: value.split(',').map((one) => one.trim()),
  };
}
