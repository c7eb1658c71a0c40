import { useSessionStorage } from '@mantine/hooks';
import { createContext, use } from 'react';
import { useLocation, useSearchParams } from 'wouter';
import type { Session } from '../../src/packages/contract.ts';

/** The session, and the namespace that is selected in the header. */
interface Scope {
  session: Session;
  /** Empty for all. */
  namespace: string;
}

export const ScopeContext = createContext<Scope>({ session: { context: '', namespace: 'default' }, namespace: '' });
export const useScope = (): Scope => use(ScopeContext);

/** The header must never name one namespace above an object of another, or a write would go where nobody meant it. */
export function useShownNamespace(session: Session): { namespace: string; choose: (namespace: string) => void } {
  const [chosen, store] = useSessionStorage({
    key: `namespace ${session.context}`,
    defaultValue: session.namespaces ? '' : session.namespace,
    getInitialValueInEffect: false,
  });
  const [[path, navigate], [query]] = [useLocation(), useSearchParams()];
  // On an object's page or in its editor, the path of its kind's list.
  const list = /^(\/operators(?:\/[^/]+){3})\/./.exec(path)?.[1];
  const own = list && query.get('namespace');
  const namespace = chosen && (own || chosen);
  return {
    namespace,
    choose(next) {
      if (next === namespace) return;
      store(next);
      if (list && next && next !== own) navigate(list);
    },
  };
}
