// The two dialogs that change a Subscription's `versionRange`: a rollback sets it, and allowing upgrades removes it.
import { Code, NativeSelect, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import {
  type OperatorDetails,
  type Preview,
  previewSchema,
  rollbackChoicesSchema,
} from '../../src/packages/contract.ts';
import { Confirm } from '../components/dialog.tsx';
import { isCurrent, PreviewView } from '../components/preview.tsx';
import { Loaded } from '../components/states.tsx';
import { pathOf, useGet, write } from '../data/api.ts';

const IN_GIT = 'If Git holds this Subscription, change it there too, or the next sync undoes this.';

function useRangePreview(operator: OperatorDetails, versionRange?: string): UseQueryResult<Preview> {
  const query = { namespace: operator.namespace, subscription: operator.name, versionRange };
  return useGet(previewSchema, pathOf(['packages', operator.package, 'preview'], query), {
    enabled: versionRange !== '',
  });
}

export function RollBack({ operator }: { operator: OperatorDetails }): ReactNode {
  const path = pathOf(['operators', operator.namespace, operator.name, 'rollback']);
  const choices = useGet(rollbackChoicesSchema, path);
  const [chosen, choose] = useState<string>();
  const version = chosen ?? choices.data?.suggested ?? choices.data?.versions[0]?.version ?? '';
  const preview = useRangePreview(operator, version);
  return (
    <>
      <Loaded result={choices}>
        {({ versions }) =>
          versions.length === 0 ? (
            <Text>Its catalog has no version before {operator.version} to go back to.</Text>
          ) : (
            <>
              <NativeSelect
                label="Version"
                data={versions.map((one) => ({
                  value: one.version,
                  label: `${one.version}${one.note && ` (${one.note})`}`,
                }))}
                value={version}
                onChange={({ target }) => choose(target.value)}
              />
              <Text size="sm">
                This sets <Code>versionRange</Code> to <Code>{version}</Code>, so it stays there until you allow
                upgrades. {IN_GIT} What the newer version did to your data is not undone.
              </Text>
              <Loaded result={preview}>{(data) => <PreviewView preview={data} of={operator.package} />}</Loaded>
            </>
          )
        }
      </Loaded>
      <Confirm
        label="Roll back"
        isReady={
          !choices.isFetching && isCurrent(preview) && (preview.data?.bundles ?? []).some(({ goesBack }) => goesBack)
        }
        run={() => write('POST', path, { uid: operator.uid, version, fingerprint: preview.data?.fingerprint })}
        onFailure={preview.refetch}
      />
    </>
  );
}

export function AllowUpgrades({ operator }: { operator: OperatorDetails }): ReactNode {
  const { namespace, name, uid, isManual, versionRange } = operator;
  const preview = useRangePreview(operator);
  const path = pathOf(['operators', namespace, name, 'upgrades']);
  return (
    <>
      <Text size="sm">
        This removes the <Code>versionRange</Code> <Code>{versionRange}</Code>.{' '}
        {isManual ? 'Each upgrade still waits for approval.' : 'Upgrades begin at once.'} {IN_GIT}
      </Text>
      <Loaded result={preview}>
        {(data) => <PreviewView preview={data} of={operator.package} isManual={isManual} />}
      </Loaded>
      <Confirm
        label="Allow upgrades"
        isReady={isCurrent(preview)}
        run={() => write('POST', path, { uid, fingerprint: preview.data?.fingerprint })}
        onFailure={preview.refetch}
      />
    </>
  );
}
