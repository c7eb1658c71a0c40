import type { Kind } from '../api/kind.ts';
import { type Draft, isManifest, type KubeObject } from '../api/object.ts';
import { isList, isRecord } from '../values/json.ts';
import { parseDocuments, YamlError } from '../yaml/read.ts';

/** The names of the `${NAME}` placeholders in a literal text. */
type NamesIn<Text extends string, Found = never> = string extends Text
  ? string
  : Text extends `${infer Before}\${${infer Name}}${infer Rest}`
    ? NamesIn<Rest, Before extends `${string}$` ? Found : Found | Name>
    : Found & string;

/** Makes a draft from a value for each placeholder. */
export type Asset<D, Name extends string = string> = (values: Readonly<Record<Name, string | number | bigint>>) => D;

const PLACEHOLDER = /\$(\$?)\{([^}\n]*)\}/g;
/** Braces mean something to YAML, so private-use characters stand in for them while it is parsed. */
const MARK = /\uE000(\w+)\uE001/g;

/**
 * Reads one object from YAML that has `${NAME}` placeholders. In a template literal, which any bundler embeds, write
 * `\${NAME}`; the compiler then checks the names too. `$${NAME}` gives the text `${NAME}`.
 *
 * Values go in after parsing, so text stays text and cannot change the structure. A number that is a field's whole
 * value stays a number. A name without a value is an error. Keys cannot hold placeholders.
 */
export function defineAsset<D extends Draft, const Text extends string>(
  kind: Kind<KubeObject, D>,
  text: Text,
): Asset<D, NamesIn<Text>> {
  const source = `The ${kind.kind} asset`;
  const marked = text.replace(PLACEHOLDER, (whole, escaped: string, name: string) => {
    if (escaped) return whole.slice(1);
    if (/^\w+$/.test(name)) return `\uE000${name}\uE001`;
    throw new YamlError(
      `${source}: a name has only letters, digits and "_", unlike ${whole}. For text, write $${whole}`,
    );
  });
  const [template, ...others] = parseDocuments(marked, source);
  const isDraft = (value: unknown): value is D =>
    isManifest(value) && value.apiVersion === kind.apiVersion && value.kind === kind.kind;
  const wrongObject = (): YamlError =>
    new YamlError(`${source} must be one object, with apiVersion ${kind.apiVersion}, kind ${kind.kind} and a name`);
  if (others.length > 0 || !isDraft(template)) throw wrongObject();

  return (values: Readonly<Record<string, string | number | bigint | undefined>>) => {
    const draft = fill(template, source, (name) => {
      const value = Object.hasOwn(values, name) ? values[name] : undefined;
      if (typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint') return value;
      throw new YamlError(`${source} needs text or a number for \${${name}}`);
    });
    if (!isDraft(draft)) throw wrongObject();
    return draft;
  };
}

function fill(node: unknown, source: string, valueOf: (name: string) => string | number | bigint): unknown {
  if (typeof node === 'string') {
    const whole = /^\uE000(\w+)\uE001$/.exec(node)?.[1];
    return whole ? valueOf(whole) : node.replace(MARK, (_, name: string) => String(valueOf(name)));
  }
  if (isList(node)) return node.map((item) => fill(item, source, valueOf));
  if (!isRecord(node)) return node;
  const entries = Object.entries(node).map(([key, value]) => {
    if (!key.includes('\uE000')) return [key, fill(value, source, valueOf)];
    throw new YamlError(`${source}: the key ${key.replace(MARK, '${$1}')} has a placeholder. Add that key in code.`);
  });
  return Object.fromEntries(entries);
}
