import { createContext, use } from 'react';
import type { Session } from '../../src/packages/contract.ts';

/** What the header has chosen. */
export interface Scope {
  session: Session;
  /** Empty for all. */
  namespace: string;
}

export const ScopeContext = createContext<Scope>({ session: { context: '', namespace: 'default' }, namespace: '' });
export const useScope = (): Scope => use(ScopeContext);
