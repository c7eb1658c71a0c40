import { hasStatus, type Manifest, TerminalError } from '@ballast/framework';

/** An error that sets the plan's phase to Failed. */
export function planFailure(message: string): TerminalError {
  return new TerminalError('InstallComponentFailed', message);
}

export function describe({ kind, metadata }: Pick<Manifest, 'kind' | 'metadata'>): string {
  return `${kind} ${metadata.name}`;
}

/** Turns the API server's refusal of an object into the plan's. */
export async function failingPlanOnRefusal<T>(
  object: Pick<Manifest, 'kind' | 'metadata'>,
  attempt: () => Promise<T>,
): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    throw hasStatus(error, 400, 403, 404, 413, 422)
      ? planFailure(`${describe(object)} is refused: ${error.message}`)
      : error;
  }
}
