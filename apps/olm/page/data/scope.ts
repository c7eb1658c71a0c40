import { createContext, use } from 'react';
import type { Session } from '../../src/packages/contract.ts';

/** The session, and the namespace that is selected in the header. */
interface Scope {
  session: Session;
  /** Empty for all. */
  namespace: string;
}

export const ScopeContext = createContext<Scope>({ session: { context: '', namespace: 'default' }, namespace: '' });
export const useScope = (): Scope => use(ScopeContext);
