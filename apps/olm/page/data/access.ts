import { accessSchema, type Need } from '../../src/packages/contract.ts';
import { pathOf, useGet } from './api.ts';

/** Why the user may not do all of these. With no answer yet there is none, since the API server decides in the end. */
export function useRefusal(needs: readonly Need[]): string | undefined {
  const path = pathOf(['access'], { needs: JSON.stringify(needs) });
  return useGet(accessSchema, path, { live: true, enabled: needs.length > 0 }).data?.refusal;
}
