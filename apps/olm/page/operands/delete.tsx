import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { deletionSchema, type Operand } from '../../src/packages/contract.ts';
import { Confirm } from '../components/dialog.tsx';
import { Entries } from '../components/entries.tsx';
import { Loaded, Notice } from '../components/states.tsx';
import { useGet, write } from '../data/api.ts';
import { apiPath, type Operands, pagePath } from './paths.ts';
import { finalizersOf } from './state.ts';

const isClaim = ({ kind }: { kind: string }): boolean => kind === 'PersistentVolumeClaim';

export function Delete({ of, object }: { of: Operands; object: Operand }): ReactNode {
  const { name, namespace, uid } = object.metadata;
  const [, navigate] = useLocation();
  const effects = useGet(deletionSchema, apiPath(of, ['objects', name, 'deletion'], { namespace, uid }));
  const finalizers = finalizersOf(object).join(', ');
  return (
    <>
      <Text>This {of.api.kind} is deleted, and with it all that it owns. That cannot be undone.</Text>
      <Notice
        text={finalizers && `Its operator cleans up first (${finalizers}), and may remove more than is listed here.`}
      />
      <Loaded result={effects}>
        {({ goes, stays, unknown }) => (
          <>
            {goes.some(isClaim) && <Notice color="red" text="It owns data claims, which are deleted with it." />}
            {stays.some(isClaim) && (
              <Text>
                The data claims that it does not own stay, with their data, until{' '}
                {finalizers ? 'you or its operator delete' : 'you delete'} them.
              </Text>
            )}
            {unknown.length > 0 && (
              <Notice
                text={`These could not be listed, so what becomes of them is not known: ${unknown.join(', ')}.`}
              />
            )}
            <Entries title="These stay" entries={stays} />
            <Entries title="These go" entries={goes} />
          </>
        )}
      </Loaded>
      <Confirm
        label="Delete"
        isDestructive
        isReady={!effects.isFetching}
        run={() => write('DELETE', apiPath(of, ['objects', name], { namespace, uid }))}
        onDone={() => navigate(pagePath(of))}
      />
    </>
  );
}
