import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** Finds a program in `KUBEBUILDER_ASSETS` or on PATH. */
export function findProgram(name: string): string | undefined {
  const { KUBEBUILDER_ASSETS = '', PATH = '' } = process.env;
  return [KUBEBUILDER_ASSETS, ...PATH.split(delimiter)]
    .filter(Boolean)
    .map((folder) => resolve(folder, name))
    .find(isExecutable);
}

/** Finds a program that comes with the system, or says which Debian package has it. */
export function systemProgram(name: string, debianPackage: string): string {
  const found = findProgram(name);
  if (!found) throw new Error(`${name} is missing. On Debian or Ubuntu: apt-get install ${debianPackage}`);
  return found;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
