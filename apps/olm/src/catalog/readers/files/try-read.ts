import { messageOf } from '@ballast/framework';
import { CatalogBuilder } from '../../content/builder.ts';
import { CatalogLimitError } from '../../content/limit-error.ts';
import type { Problem } from '../../content/model.ts';
/** An error whose message starts with the path of the file at fault. */
export class FileError extends Error {}

/** An error whose package became known before it was thrown. */
class PackageError extends Error {
  readonly packageName: string;

  constructor(packageName: string, cause: unknown) {
    super(messageOf(cause), { cause });
    this.packageName = packageName;
  }
}

/** Marks an error as one package's, so that it holds up no other. A limit error ends the whole load, and stays as it is. */
export function inPackage(packageName: string, error: unknown): unknown {
  return error instanceof CatalogLimitError || !packageName ? error : new PackageError(packageName, error);
}

/** Runs a parser that starts its messages with the file's path. */
export function parsingFile<T>(parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    throw new FileError(messageOf(cause), { cause });
  }
}

/** Reads one part of a catalog. If that fails, it is reported and the rest goes on. */
export async function tryRead<T>(
  builder: CatalogBuilder,
  { file, packageName: known }: Pick<Problem, 'file' | 'packageName'>,
  read: () => Promise<T> | T,
): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof CatalogLimitError) throw error.in(file);
    const { packageName, cause } = error instanceof PackageError ? error : { packageName: known, cause: error };
    const namesFile = cause instanceof FileError;
    builder.report({ severity: 'unreadable', file, packageName, message: messageOf(error), namesFile });
    return undefined;
  }
}
