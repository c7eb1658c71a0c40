// The CEL rules of `olm.constraint`. A rule comes from a catalog, so its work is counted and limited.
import { isList, isRecord, messageOf, parseJson } from '@ballast/framework';
import { celEnv, celFunc, type CelInput, CelScalar, isCelList, parse, plan } from '@bufbuild/cel';
import semver from 'semver';

type Expression = ReturnType<typeof parse>['expr'];

/** A step is one turn of a loop, or 100 characters or items that `+` joins. */
const CEL_LIMITS = { characters: 4096, brackets: 16, steps: 20_000 } as const;

interface RuleResult {
  holds: boolean;
  steps: number;
}

const { DYN, INT } = CelScalar;
/** A function that counts steps. Its name is not a CEL identifier, so no rule can call or shadow it. */
const METER = '@meter';
let steps = 0;

const environment = celEnv({
  funcs: [
    celFunc('semver_compare', [DYN, DYN], INT, (a, b) => BigInt(semver.compare(versionOf(a), versionOf(b)))),
    celFunc(METER, [DYN], DYN, (value) => {
      const isText = typeof value === 'string' || value instanceof Uint8Array;
      steps += 1 + Math.floor((isText ? value.length : isCelList(value) ? value.size : 0) / 100);
      if (steps > CEL_LIMITS.steps) throw new Error('too many steps');
      return value;
    }),
  ],
});

/** Turns a rule into a test of a bundle's properties. A rule that ends in an error does not hold. */
export function compileRule(rule: string): (propertiesJson: string) => RuleResult {
  const expression = parseRule(rule);
  meter(expression);
  const evaluate = plan(environment, expression);
  return (propertiesJson) => {
    steps = 0;
    const result = evaluate({ properties: inputOf(parseJson(propertiesJson)) });
    if (steps > CEL_LIMITS.steps) throw new Error(`its CEL rule takes more than ${CEL_LIMITS.steps} steps`);
    return { holds: result === true, steps };
  };
}

function parseRule(rule: string): Expression {
  if (rule.length > CEL_LIMITS.characters)
    throw new Error(`a CEL rule has at most ${CEL_LIMITS.characters} characters`);
  let depth = 0;
  for (const [bracket] of rule.matchAll(/[()[\]{}]/g)) {
    depth = Math.max(0, depth + ('([{'.includes(bracket) ? 1 : -1));
    if (depth > CEL_LIMITS.brackets) throw new Error(`a CEL rule nests at most ${CEL_LIMITS.brackets} brackets`);
  }
  try {
    return parse(rule).expr;
  } catch (cause) {
    throw new Error(`its CEL rule cannot be read: ${messageOf(cause).slice(0, 200)}`, { cause });
  }
}

/** Wraps each loop condition and each `+` in the step counter. Nothing else can make a rule's cost grow. */
function meter(node: unknown): void {
  if (!isRecord(node) && !isList(node)) return;
  for (const child of Object.values(node)) meter(child);
  if (isList(node) || !isRecord(node.exprKind) || !isRecord(node.exprKind.value)) return;
  const { value } = node.exprKind;
  if (value.function === '_+_') node.exprKind = metered({ ...node }).exprKind;
  else if (value.loopCondition) value.loopCondition = metered(value.loopCondition);
}

function metered(argument: unknown): Expression {
  const call = parse('f()').expr;
  Object.assign(call.exprKind.value ?? {}, { function: METER, args: [argument] });
  return call;
}

function inputOf(value: unknown): CelInput {
  if (isList(value)) return value.map(inputOf);
  if (isRecord(value)) return new Map(Object.entries(value).map(([key, member]) => [key, inputOf(member)]));
  if (typeof value === 'bigint') return value;
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? value : null;
}

/** As in the original, `v1.2` and the number 4.9 count as versions. */
function versionOf(value: unknown): semver.SemVer {
  const text = ['string', 'number', 'bigint'].includes(typeof value) ? String(value) : '';
  const version = semver.parse(text) ?? (/^v?\d+(\.\d+)?$/.test(text) ? semver.coerce(text) : null);
  if (!version) throw new Error(`"${text}" is not a version`);
  return version;
}
