import { IMAGE_NODE_FLAGS } from '@ballast/framework';

/** Node as an operator's image starts it. Each benchmark starts our programs with this. */
export const NODE = [process.execPath, ...IMAGE_NODE_FLAGS];

/** What a benchmark prints of how our program was started. */
export function describeNode([, ...flags]: readonly string[] = NODE): string {
  return `Node ${process.version} with ${flags.length > 0 ? `the images' flags: ${flags.join(' ')}` : 'no flags'}`;
}
