import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { definitionSchema, fieldsOf, messageOf, parseJson, parseWith } from '@ballast/framework';
import type { Installable } from './manifests.ts';

/** A bundled operator, and what it says of itself. */
export interface Program {
  file: string;
  definition: Installable;
}

/** Our own operators, whose bundles lie beside the `ballast` bundle. */
export const OWN_PROGRAMS = ['olm', 'cli-manager', 'opensearch-operator'] as const;

const MAX_DEFINITION_BYTES = 256 * 2 ** 20;

/** Asks a bundle for its definition. `name` is a file, or one of {@link OWN_PROGRAMS}. */
export async function readProgram(name: string): Promise<Program> {
  const file = OWN_PROGRAMS.some((own) => own === name) ? join(import.meta.dirname, `${name}.js`) : resolve(name);
  if (!existsSync(file))
    throw new Error(`${file} does not exist. Name a bundled operator, or one of: ${OWN_PROGRAMS.join(', ')}.`);
  let printed: unknown;
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [file, 'definition'], {
      maxBuffer: MAX_DEFINITION_BYTES,
    });
    printed = parseJson(stdout);
  } catch (cause) {
    const { stderr } = fieldsOf(cause);
    const hasFailed = typeof stderr === 'string' && stderr !== '';
    const problem = hasFailed
      ? `cannot be run:\n${stderr.trim()}`
      : `did not print a definition; it must call runOperator. ${messageOf(cause)}`;
    throw new Error(`${file} ${problem}`, { cause });
  }
  return { file, definition: parseWith(definitionSchema, printed, `The definition of ${file}`) };
}
