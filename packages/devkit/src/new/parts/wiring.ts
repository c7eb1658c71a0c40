// Edits the author's call of `defineOperator`. It only inserts text, so comments and formatting stay.
import { posix } from 'node:path';
import type { ArrayExpression, Node, ObjectExpression } from '@babel/types';
import { callsOf, constantsOf, importsOf, isCallOf, parseSource, propertyOf, type SourceFile } from './source-file.ts';

type List = 'controllers' | 'resources' | 'webhooks' | 'examples';

const EMPTY: Record<string, string> = { packaging: '{}', webhooks: 'defineWebhooks([])' };

const startOf = ({ start }: Node): number => start ?? 0;
const endOf = ({ end }: Node): number => end ?? 0;

/** How the file `from` imports the file `path`. */
export function specifierOf(path: string, from: string): string {
  const relative = posix.relative(posix.dirname(from), path);
  return relative.startsWith('../') ? relative : `./${relative}`;
}

/** Whether the operator names its resources. If not, they are those of its controllers. */
export function listsResources(file: SourceFile): boolean {
  return propertyOf(optionsOf(file), 'resources') !== undefined;
}

/** The file with `name` imported from `module`. */
export function withImport(file: SourceFile, name: string, module: string): SourceFile {
  const imported = importsOf(file);
  if (imported.get(name) === module) return file;
  if (imported.has(name) || constantsOf(file).some((constant) => constant.name === name)) {
    throw new Error(`${file.path} already uses the name ${name}. Rename that, and try again.`);
  }
  const imports = file.program.body.filter((statement) => statement.type === 'ImportDeclaration');
  const last = imports.findLast(({ source }) => source.value[0] === module[0]) ?? imports.at(-1);
  if (!last) throw new Error(`${file.path} does not import defineOperator. Import it from @ballast/framework.`);
  const lineEnd = endOf(last) + (/^[ \t]*\/\/.*/.exec(file.text.slice(endOf(last)))?.[0].length ?? 0);
  return withInserted(file, lineEnd, `\nimport { ${name} } from '${module}';`);
}

/** The file with `item` at the end of one of the operator's lists. It throws if that cannot be done safely. */
export function withListed(file: SourceFile, list: List, item: string): SourceFile {
  const options = optionsOf(file);
  if (list === 'webhooks') return withWebhook(file, options, item);
  if (list !== 'examples') return withAppended(file, options, list, item);
  const packaging = valueOf(file, propertyOf(options, 'packaging'));
  if (!packaging) return withProperty(file, options, 'packaging', `{ examples: [${item}] }`);
  if (packaging.type !== 'ObjectExpression') throw unclear(file, 'packaging', '{ ... }');
  return withAppended(file, packaging, list, item);
}

function withWebhook(file: SourceFile, options: ObjectExpression, item: string): SourceFile {
  const webhooks = valueOf(file, propertyOf(options, 'webhooks'));
  if (!webhooks) {
    const listed = withProperty(file, options, 'webhooks', `defineWebhooks([${item}])`);
    return withImport(listed, 'defineWebhooks', '@ballast/framework/webhook');
  }
  const list = isCallOf(webhooks, 'defineWebhooks') ? valueOf(file, webhooks.arguments[0]) : undefined;
  if (list?.type !== 'ArrayExpression') throw unclear(file, 'webhooks', 'defineWebhooks([...])');
  return withMember(file, list, item);
}

function withAppended(file: SourceFile, object: ObjectExpression, name: string, item: string): SourceFile {
  const list = valueOf(file, propertyOf(object, name));
  if (!list) return withProperty(file, object, name, `[${item}]`);
  if (list.type !== 'ArrayExpression') throw unclear(file, name, '[...]');
  return withMember(file, list, item);
}

function withProperty(file: SourceFile, object: ObjectExpression, name: string, value: string): SourceFile {
  // The spread may hold this property, and ours would silently replace it.
  if (object.properties.some(({ type }) => type === 'SpreadElement')) throw unclear(file, name, EMPTY[name] ?? '[]');
  return withMember(file, object, `${name}: ${value}`);
}

function withMember(file: SourceFile, node: ArrayExpression | ObjectExpression, member: string): SourceFile {
  const members: (Node | null)[] = node.type === 'ArrayExpression' ? node.elements : node.properties;
  const last = members.at(-1);
  if (!last) return withInserted(file, startOf(node) + 1, member);
  const indent = /\n([ \t]*)$/.exec(file.text.slice(startOf(node), startOf(last)))?.[1];
  const restOfLine = /^[ \t]*,[ \t]*(\/\/.*)?(?=\r?\n)/.exec(file.text.slice(endOf(last)))?.[0];
  if (indent === undefined || restOfLine === undefined) return withInserted(file, endOf(last), `, ${member}`);
  return withInserted(file, endOf(last) + restOfLine.length, `\n${indent}${member},`);
}

function withInserted({ path, text }: SourceFile, at: number, added: string): SourceFile {
  const lines = text.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added;
  return parseSource(path, text.slice(0, at) + lines + text.slice(at));
}

function optionsOf(file: SourceFile): ObjectExpression {
  const options = valueOf(file, callsOf(file.program, 'defineOperator')[0]?.arguments[0]);
  if (options?.type === 'ObjectExpression') return options;
  throw new Error(`${file.path} must call defineOperator({ ... }) with an object, for ballast new to add to it.`);
}

/** Follows a name to the file's own constant, and looks through `as` and `satisfies`. */
function valueOf(file: SourceFile, node: Node | undefined): Node | undefined {
  if (node?.type === 'TSAsExpression' || node?.type === 'TSSatisfiesExpression') return valueOf(file, node.expression);
  const constant = node?.type === 'Identifier' && constantsOf(file).find(({ name }) => name === node.name);
  return constant && constant.value.type !== 'Identifier' ? valueOf(file, constant.value) : node;
}

function unclear({ path }: SourceFile, name: string, form: string): Error {
  return new Error(
    `${path}: cannot add to the operator's ${name}. Write it there as \`${name}: ${form}\`, and try again.`,
  );
}
