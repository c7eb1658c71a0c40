// Compiles the packages to declarations in memory, where every type is written out and no function has a body.
import { join, sep } from 'node:path';
import ts from 'typescript';
import { fail } from './machine.js';
import { root as workspace } from './workspace.js';

/** A program in which each of our source files holds its declarations. */
export function declarationProgram(entryFiles, root) {
  const { config } = ts.readConfigFile(join(workspace, 'tsconfig.base.json'), ts.sys.readFile);
  const options = {
    ...ts.convertCompilerOptionsFromJson(config.compilerOptions, workspace).options,
    noEmit: false,
    // Checking is left to tsc, and is most of the time that it takes.
    noCheck: true,
    declaration: true,
    // Otherwise the order within an inferred union depends on which files came before.
    stableTypeOrdering: true,
    emitDeclarationOnly: true,
    newLine: ts.NewLineKind.LineFeed,
    rootDir: root,
  };
  const host = ts.createCompilerHost(options);
  const isOurs = (name) => name.startsWith(join(root, 'packages') + sep) && !name.includes('node_modules');
  const read = host.getSourceFile;
  const withoutComments = { jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  const parse = (name, format) => read(name, isOurs(name) ? format : { ...format, ...withoutComments });
  const parsed = new Map();
  host.getSourceFile = (name, format) => parsed.get(name) ?? parsed.set(name, parse(name, format)).get(name);

  // A file that is reached through a workspace link counts as a library, and is not emitted, unless it is a root.
  const reached = ts.createProgram(entryFiles, options, host);
  const files = reached.getSourceFiles().map(({ fileName }) => fileName);
  const ours = files.filter((name) => isOurs(name) && name.endsWith('.ts'));
  const declarations = new Map();
  const keep = (...[, text, , , [source]]) => declarations.set(source.fileName, text);
  const { diagnostics } = ts.createProgram(ours, options, host, reached).emit(undefined, keep);
  if (diagnostics.length > 0) fail(ts.formatDiagnostics(diagnostics, host));

  for (const [name, text] of declarations) {
    const { languageVersion, impliedNodeFormat } = parsed.get(name);
    parsed.set(name, ts.createSourceFile(name, text, { languageVersion, impliedNodeFormat }, true));
  }
  return ts.createProgram(ours, options, host);
}
