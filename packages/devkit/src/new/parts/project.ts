import { globSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { CallExpression, Node } from '@babel/types';
import { callsOf, constantsOf, isCallOf, parseSource, propertyOf, type SourceFile, textOf } from './source-file.ts';

/** A kind that the author's source exports. */
interface DeclaredKind {
  /** The name of the constant. */
  name: string;
  path: string;
  /** Whether it comes from `defineResource`, and so has a CRD of the author's. */
  isResource: boolean;
  group: string | undefined;
}

/** What `ballast new` must know of an operator, to add to it. */
export interface Project {
  /** The file that calls `defineOperator`. */
  operator: SourceFile;
  kinds: DeclaredKind[];
  /** By the name of a kind, the file that has one for it. */
  controllers: Map<string, string>;
  validators: Map<string, string>;
  mutators: Map<string, string>;
  /** The group for new resources. */
  group: string;
}

/** Reads the operator in `folder`. It runs none of its code, so it works before `npm install`. */
export function readProject(folder: string): Project {
  const files = globSync('src/**/*.ts', { cwd: folder, exclude: ['**/*.{test,scenario,fixture,d}.ts'] })
    .sort()
    .map((path) => ({ path: path.replaceAll(sep, '/'), text: readFileSync(join(folder, path), 'utf8') }))
    .filter(({ text }) => /define(Operator|Resource|Kind|Controller|Validator|Mutator)/.test(text))
    .map(({ path, text }) => parseSource(path, text));
  const calls = files.flatMap((file) => callsOf(file.program, 'defineOperator').map((call) => ({ file, call })));
  const [first, second] = calls;
  if (!first)
    throw new Error(
      `No file in ${join(folder, 'src')} calls defineOperator. Run this beside an operator's package.json.`,
    );
  if (second) {
    const paths = calls.map(({ file }) => file.path).join(' and ');
    throw new Error(`defineOperator is called more than once, in ${paths}. Give each operator a folder of its own.`);
  }
  const kinds = files.flatMap(kindsIn);
  const name = textOf(optionOf(first.call, 'name'));
  const group = kinds.find((kind) => kind.isResource && kind.group)?.group;
  return {
    operator: first.file,
    kinds,
    controllers: subjectsOf(files, 'defineController'),
    validators: subjectsOf(files, 'defineValidator'),
    mutators: subjectsOf(files, 'defineMutator'),
    group: group ?? (name ? `${name}.example.com` : 'example.com'),
  };
}

function subjectsOf(files: readonly SourceFile[], define: string): Map<string, string> {
  const subjects = files.flatMap(({ path, program }) =>
    callsOf(program, define).flatMap((call): [string, string][] => {
      const kind = optionOf(call, 'for');
      return kind?.type === 'Identifier' ? [[kind.name, path]] : [];
    }),
  );
  return new Map(subjects);
}

function optionOf({ arguments: [options] }: CallExpression, name: string): Node | undefined {
  return options?.type === 'ObjectExpression' ? propertyOf(options, name) : undefined;
}

function kindsIn(file: SourceFile): DeclaredKind[] {
  return constantsOf(file).flatMap(({ name, value, isExported }) => {
    const isResource = isCallOf(value, 'defineResource');
    if (!isExported || !(isResource || isCallOf(value, 'defineKind'))) return [];
    return [{ name, path: file.path, isResource, group: textOf(optionOf(value, 'group')) }];
  });
}
