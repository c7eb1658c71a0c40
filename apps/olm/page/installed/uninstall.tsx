import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { type OperatorDetails, uninstallationSchema } from '../../src/packages/contract.ts';
import { Confirm } from '../components/dialog.tsx';
import { Entries, isClaim, Unlisted } from '../components/entries.tsx';
import { Loaded, Notice } from '../components/states.tsx';
import { pathOf, useGet, write } from '../data/api.ts';

export function Uninstall({ operator: { namespace, name, uid } }: { operator: OperatorDetails }): ReactNode {
  const [, navigate] = useLocation();
  const path = ['operators', namespace, name];
  const effects = useGet(uninstallationSchema, pathOf([...path, 'uninstall'], { uid }));
  return (
    <>
      <Loaded result={effects}>
        {({ goes, parts, stays, obstacles, warnings, unknown }) => (
          <>
            {obstacles.map((text) => (
              <Notice key={text} color="red" title="It cannot be uninstalled now" text={text} />
            ))}
            {warnings.map((text) => (
              <Notice key={text} text={text} />
            ))}
            {parts.some(isClaim) && <Notice color="red" text="It owns data claims, which are deleted with it." />}
            <Unlisted kinds={unknown} />
            <Entries title="These go" entries={goes.filter(({ isUndecided }) => !isUndecided)} />
            <Entries title="These may go" entries={goes.filter(({ isUndecided }) => isUndecided)} />
            <Entries
              title="These go with them, but OLM keeps a bundle's object that others have changed"
              entries={parts}
            />
            <Entries title="These stay" entries={stays} />
            Custom resources and what they run stay, with nothing to look after them.
          </>
        )}
      </Loaded>
      <Confirm
        label="Uninstall"
        isDestructive
        isReady={effects.isSuccess && !effects.isFetching && effects.data.obstacles.length === 0}
        run={() => write('DELETE', pathOf(path, { uid, fingerprint: effects.data?.fingerprint }))}
        onDone={() => navigate('/operators')}
        onFailure={effects.refetch}
      />
    </>
  );
}
