import { messageOf } from '@ballast/framework';
import type { CatalogBuilder } from '../../content/builder.ts';
import { CatalogLimitError } from '../../content/limit-error.ts';
import type { Problem } from '../../content/model.ts';

/** A fault whose package became known on the way to it. */
export class PackageError extends Error {
  readonly packageName: string;

  constructor(packageName: string, cause: unknown) {
    super(messageOf(cause), { cause });
    this.packageName = packageName;
  }
}

/** Says whose a fault is. One that ends the whole reading stays as it is. */
export function inPackage(packageName: string, error: unknown): unknown {
  return error instanceof CatalogLimitError || !packageName ? error : new PackageError(packageName, error);
}

/** Reads one part of a catalog. If that fails, it is reported and the rest goes on. */
export async function tryRead<T>(
  builder: CatalogBuilder,
  place: Pick<Problem, 'file' | 'packageName'>,
  read: () => Promise<T> | T,
): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof CatalogLimitError) throw error.in(place.file);
    const packageName = error instanceof PackageError ? error.packageName : place.packageName;
    builder.report({ severity: 'unreadable', file: place.file, packageName, message: messageOf(error) });
    return undefined;
  }
}
