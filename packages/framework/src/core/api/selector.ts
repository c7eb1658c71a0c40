import type { LabelSelector } from './kinds.ts';

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

/** Whether labels satisfy a selector. An empty selector matches everything, and an unknown operator nothing. */
export function matchesSelector(selector: LabelSelector, labels: Record<string, string> = {}): boolean {
  return (
    Object.entries(selector.matchLabels ?? {}).every(
      ([key, value]) => Object.hasOwn(labels, key) && labels[key] === value,
    ) && (selector.matchExpressions ?? []).every((requirement) => meets(requirement, labels))
  );
}

function meets({ key, operator, values = [] }: Requirement, labels: Record<string, string>): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  const listed = value !== undefined && values.includes(value);
  return (
    { In: listed, NotIn: !listed, Exists: value !== undefined, DoesNotExist: value === undefined }[operator] ?? false
  );
}

/** A selector as the `labelSelector` query parameter. It throws for text that would change what is selected. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === 'Exists') return word(key);
    if (operator === 'DoesNotExist') return `!${word(key)}`;
    // The server would read `in ()` as "has an empty value".
    if (values.length === 0) throw new TypeError(`A selector's ${operator} for ${key} needs at least one value`);
    return `${word(key)} ${word(operator).toLowerCase()} (${values.map(word).join(',')})`;
  });
  const labels = Object.entries(matchLabels).map(([key, value]) => `${word(key)}=${word(value)}`);
  return [...labels, ...expressions].join(',');
}

/** The syntax has no escapes, so a comma or a bracket in a user's text would change what is selected. */
function word(text: unknown): string {
  if (typeof text === 'string' && /^[\w./-]*$/.test(text)) return text;
  throw new TypeError(`A selector holds ${JSON.stringify(text)}. A label has only letters, digits and "-_./".`);
}
