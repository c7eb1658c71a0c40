import { accessSchema, type Need } from '../../src/packages/contract.ts';
import { pathOf, useGet } from './api.ts';

/** Whether the user may do all of these, and why not. If the check itself fails, the API server decides in the end. */
export function useAccess(needs: readonly Need[]): { isAllowed: boolean; refusal: string | undefined } {
  const [path, enabled] = [pathOf(['access'], { needs: JSON.stringify(needs) }), needs.length > 0];
  const { data, isFetched } = useGet(accessSchema, path, { live: true, enabled });
  return { isAllowed: !enabled || (isFetched && !data?.refusal), refusal: data?.refusal };
}

export const useRefusal = (needs: readonly Need[]): string | undefined => useAccess(needs).refusal;
