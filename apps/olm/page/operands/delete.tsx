import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { deletionSchema, type Operand } from '../../src/packages/contract.ts';
import { Confirm } from '../components/dialog.tsx';
import { Entries, isClaim, Unlisted } from '../components/entries.tsx';
import { Loaded, Notice } from '../components/states.tsx';
import { useGet, write } from '../data/api.ts';
import { apiPath, type Operands, pagePath } from './paths.ts';

export function Delete({ of, object }: { of: Operands; object: Operand }): ReactNode {
  const { name, namespace, uid } = object.metadata;
  const [, navigate] = useLocation();
  const effects = useGet(deletionSchema, apiPath(of, ['objects', name, 'deletion'], { namespace, uid }));
  const fingerprint = effects.data?.fingerprint;
  return (
    <>
      <Text>This {of.api.kind} is deleted, and with it all that it owns. That cannot be undone.</Text>
      <Loaded result={effects}>
        {({ goes, mayGo, stays, unknown, finalizers }) => (
          <>
            {finalizers.length > 0 && (
              <Notice
                text={`Its operator cleans up first (${finalizers.join(', ')}), and may remove more than is listed here.`}
              />
            )}
            {goes.some(isClaim) && <Notice color="red" text="It owns data claims, which are deleted with it." />}
            {mayGo.some(isClaim) && (
              <Notice
                color="red"
                text="It is unknown whether some data claims are deleted with it, since their owners could not be traced."
              />
            )}
            {stays.some(isClaim) && (
              <Text>
                The data claims under “These stay” keep their data until{' '}
                {finalizers.length > 0 ? 'you or its operator delete' : 'you delete'} them.
              </Text>
            )}
            <Unlisted kinds={unknown} />
            <Entries title="These may go" entries={mayGo} />
            <Entries title="These stay" entries={stays} />
            <Entries title="These go" entries={goes} />
          </>
        )}
      </Loaded>
      <Confirm
        label="Delete"
        isDestructive
        isReady={effects.isSuccess && !effects.isFetching}
        run={() => write('DELETE', apiPath(of, ['objects', name], { namespace, uid, fingerprint }))}
        onDone={() => navigate(pagePath(of))}
        onFailure={effects.refetch}
      />
    </>
  );
}
