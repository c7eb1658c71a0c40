import { parseJson } from '@ballast/framework/json';
import type { Descriptor, FieldSchema } from '../../src/packages/contract.ts';
import { type FieldPath, parsePath } from './values.ts';

/** Its `x-descriptors`, without their common prefixes. */
export function hintsOf(descriptor: Descriptor | undefined): string[] {
  return descriptor?.['x-descriptors'].map((urn) => urn.replace(/^urn:alm:descriptor:(com\.tectonic\.ui:)?/, '')) ?? [];
}

/** What follows a prefix in each hint that has it, such as a select's options. */
export function argumentsOf(descriptor: Descriptor | undefined, prefix: string): string[] {
  return [
    ...new Set(hintsOf(descriptor).flatMap((hint) => (hint.startsWith(prefix) ? hint.slice(prefix.length) : []))),
  ];
}

/** Drops list indexes, since the descriptor of one item applies to all. */
const namesIn = (path: FieldPath): FieldPath => path.filter((step) => typeof step === 'string');

/** The descriptors of a field and of all within it, each with the names that lead from the field to it. */
export function descriptorsUnder(
  descriptors: readonly Descriptor[],
  path: FieldPath,
): { descriptor: Descriptor; rest: FieldPath }[] {
  const names = namesIn(path);
  return descriptors.flatMap((descriptor) => {
    const own = namesIn(['spec', ...parsePath(descriptor.path)]);
    return names.every((name, index) => own[index] === name) ? [{ descriptor, rest: own.slice(names.length) }] : [];
  });
}

export function descriptorAt(descriptors: readonly Descriptor[], path: FieldPath): Descriptor | undefined {
  return descriptorsUnder(descriptors, path).find(({ rest }) => rest.length === 0)?.descriptor;
}

/** For a CRD that describes no fields, the example and the descriptors tell the type. */
export function typeOf(schema: FieldSchema, value: unknown, hints: readonly string[]): string | undefined {
  if (schema['x-kubernetes-int-or-string']) return 'intOrString';
  if (schema.type) return schema.type;
  // What is stored outranks a descriptor, or an edit would change the value's type.
  if (typeof value === 'bigint') return 'integer';
  if (value !== undefined && value !== null) return Array.isArray(value) ? 'array' : typeof value;
  if (hints.includes('booleanSwitch') || hints.includes('checkbox')) return 'boolean';
  if (hints.includes('podCount') || hints.includes('number')) return 'number';
  return hints.some((hint) => /^(text|password|select:|io\.kubernetes:)/.test(hint)) ? 'string' : undefined;
}

/** A CSV holds an action's value as JSON in a string, which the original writes in base64. */
export function actionValueOf({ value }: Descriptor): unknown {
  if (typeof value !== 'string') return value ?? true;
  for (const decode of [String, atob]) {
    try {
      return parseJson(decode(value));
    } catch {
      continue;
    }
  }
  return value;
}

export function labelOf(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z][a-z])/g, (_, end: string, start: string) => `${end} ${start.toLowerCase()}`)
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/^./, (first) => first.toUpperCase());
}
