import { parse } from '@babel/parser';
import type { CallExpression, Node, ObjectExpression, Program } from '@babel/types';
import { messageOf } from '@ballast/framework';

/** One of an author's TypeScript files. */
export interface SourceFile {
  /** From the project's folder, with forward slashes. */
  path: string;
  text: string;
  program: Program;
}

/** A top-level `const`. */
export interface Constant {
  name: string;
  value: Node;
  isExported: boolean;
}

/** Parses a file. It throws, naming the place, if the syntax is wrong. */
export function parseSource(path: string, text: string): SourceFile {
  try {
    return { path, text, program: parse(text, { sourceType: 'module', plugins: ['typescript'] }).program };
  } catch (cause) {
    throw new Error(`${path} has a syntax error: ${messageOf(cause)}. Correct it, and try again.`, { cause });
  }
}

/** The constants that a file declares at its top level. */
export function constantsOf({ program }: SourceFile): Constant[] {
  return program.body.flatMap((statement) => {
    const isExported = statement.type === 'ExportNamedDeclaration';
    const declaration = isExported ? statement.declaration : statement;
    if (declaration?.type !== 'VariableDeclaration') return [];
    return declaration.declarations.flatMap(({ id, init }) =>
      id.type === 'Identifier' && init ? [{ name: id.name, value: init, isExported }] : [],
    );
  });
}

/** The names that a file imports, each with the module that it is from. */
export function importsOf({ program }: SourceFile): Map<string, string> {
  const imports = program.body.filter((statement) => statement.type === 'ImportDeclaration');
  return new Map(
    imports.flatMap(({ specifiers, source }) => specifiers.map(({ local }) => [local.name, source.value])),
  );
}

/** Whether a node is `name(...)` or `module.name(...)`. */
export function isCallOf(node: Node, name: string): node is CallExpression {
  if (node.type !== 'CallExpression') return false;
  const called = node.callee.type === 'MemberExpression' ? node.callee.property : node.callee;
  return called.type === 'Identifier' && called.name === name;
}

/** Every call of the function `name`, at any depth. */
export function callsOf(node: unknown, name: string): CallExpression[] {
  if (typeof node !== 'object' || node === null) return [];
  const within = Object.values(node).flatMap((child) => callsOf(child, name));
  return isNode(node) && isCallOf(node, name) ? [node, ...within] : within;
}

const isNode = (value: object): value is Node => 'type' in value;

/** A property of an object literal. */
export function propertyOf({ properties }: ObjectExpression, name: string): Node | undefined {
  return properties
    .filter((property) => property.type === 'ObjectProperty')
    .findLast(({ key }) => (key.type === 'Identifier' ? key.name : textOf(key)) === name)?.value;
}

/** The value of a string literal. */
export function textOf(node: Node | undefined): string | undefined {
  return node?.type === 'StringLiteral' ? node.value : undefined;
}
