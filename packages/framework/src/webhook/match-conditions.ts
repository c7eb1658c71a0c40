/** A CEL expression over `object`, `oldObject`, `request` and `authorizer`, which the API server runs. */
export interface MatchCondition {
  /** Shown if the expression fails. */
  name: string;
  expression: string;
}

const MAX_CONDITIONS = 64;
const QUALIFIED_NAME = /^([a-z\d]([a-z\d.-]*[a-z\d])?\/)?[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/;

/** Throws for what the API server would refuse, short of compiling the expressions. */
export function checkMatchConditions(webhook: string, conditions: readonly MatchCondition[]): void {
  const refuse = (problem: string): never => {
    throw new Error(`Webhook ${webhook}: matchConditions${problem}`);
  };
  if (conditions.length > MAX_CONDITIONS) refuse(` takes at most ${MAX_CONDITIONS}. Join some with &&.`);
  for (const [index, { name, expression }] of conditions.entries()) {
    if (!QUALIFIED_NAME.test(name)) refuse(`[${index}].name must be up to 63 letters, digits, dashes and dots.`);
    if (conditions.findIndex((other) => other.name === name) < index) refuse(` has two named ${name}. Rename one.`);
    if (!expression.trim()) refuse(`[${index}].expression is empty. Write CEL that gives true or false.`);
  }
}
