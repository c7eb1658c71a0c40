// Of two equal keys, YAML as kubectl reads it keeps the last. These checks find where that loses part of a catalog.
import { isList, isRecord } from '@ballast/framework';
import { schemaOf } from './guess-content.ts';

/** Without `---` between two objects, the keys of the second overwrite those of the first, and it is gone. */
export function refuseMissingSeparator(documents: readonly unknown[], bytes: Buffer, path: string): void {
  const isRepeated = (key: string): boolean => {
    let spare = documents.filter((document) => isRecord(document) && key in document).length;
    if (spare === 0) return false;
    const line = `\n${key}:`;
    if (new TextDecoder().decode(bytes.subarray(0, 32)).startsWith(`${key}:`)) spare--;
    for (let at = bytes.indexOf(line); at >= 0 && spare >= 0; at = bytes.indexOf(line, at + 1)) spare--;
    return spare < 0;
  };
  const keys = [['schema'], ['kind', 'metadata'], ['packageName', 'channels']].find((one) => one.every(isRepeated));
  if (keys)
    throw new Error(
      `${path}: one document has the key ${keys[0] ?? ''} twice. Put a line with --- between its objects`,
    );
}

/** In a template, a second `entries:` or `Stable:`, or an `Image:` with no dash before it, would drop bundles. */
export function refuseRepeatInTemplate([document]: readonly unknown[], bytes: Buffer, path: string): void {
  if (!isRecord(document) || !['olm.semver', 'olm.template.basic'].includes(schemaOf(document))) return;
  const read = Map.groupBy(keysIn(document), (key) => key);
  for (const [, key = ''] of new TextDecoder().decode(bytes).matchAll(/^[ -]*(\w+):(?!\S)/gm)) {
    if (read.get(key)?.length === 0)
      throw new Error(`${path}: one object has the key ${key} twice. Join the two, or start a new item with a dash`);
    read.get(key)?.pop();
  }
}

/** Includes what only looks like a key, since a description may quote YAML. */
function keysIn(value: unknown): string[] {
  if (typeof value === 'string') return value.match(/\b\w+(?=:(?!\S))/g) ?? [];
  if (isList(value)) return value.flatMap(keysIn);
  return isRecord(value) ? Object.entries(value).flatMap(([key, inner]) => [key, ...keysIn(inner)]) : [];
}
