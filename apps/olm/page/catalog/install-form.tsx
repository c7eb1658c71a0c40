import { Autocomplete, Divider, NativeSelect, SimpleGrid, Stack, TagsInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import {
  faultOfNamespaces,
  groupSchema,
  isNamespaceName,
  type NamespaceFacts,
  type PackageDetails,
  previewSchema,
} from '../../src/packages/contract.ts';
import { pathOf, useGet, write } from '../data/api.ts';
import { Confirm } from '../components/dialog.tsx';
import { Hint } from '../components/layout.tsx';
import { isCurrent, PreviewView } from '../components/preview.tsx';
import { ErrorAlert, Loaded, Notice } from '../components/states.tsx';
import { useScope } from '../data/scope.ts';
import { termsOf, VersionFields } from './version-fields.tsx';

const MODES = {
  AllNamespaces: 'All namespaces',
  OwnNamespace: 'Its own namespace',
  SingleNamespace: 'One other namespace',
  MultiNamespace: 'Several namespaces',
};

/** Those that the channel's head supports, and the one in force. Of another version, only the preview can tell. */
function modesFor(
  { channels }: PackageDetails,
  chosen: Record<'channel' | 'csv' | 'mode', string>,
): { modes: [string, string][]; mode: string } {
  const supported = channels.find((one) => one.name === chosen.channel)?.installModes ?? [];
  const all = Object.entries(MODES);
  const own = all.filter(([type]) => supported.length === 0 || supported.includes(type));
  const modes = chosen.csv ? all : own;
  return { modes, mode: (modes.find(([type]) => type === chosen.mode) ?? own[0])?.[0] ?? '' };
}

/** Empty for all namespaces. */
function targetsFor(mode: string, own: string, others: string[]): string[] {
  if (mode === 'OwnNamespace') return [own];
  return mode === 'AllNamespaces' ? [] : others;
}

function faultOfTargets(mode: string, others: string[]): string | undefined {
  const isTooMany = mode === 'SingleNamespace' && others.length > 1;
  return faultOfNamespaces(others) ?? (isTooMany ? 'Keep only one, or choose another mode.' : undefined);
}

interface InstallProps {
  details: PackageDetails;
  /** With no `csv`, the newest that can be installed. */
  start: Record<'channel' | 'csv', string>;
}

export function InstallForm({ details, start }: InstallProps): ReactNode {
  const { name, catalog } = details;
  const [{ namespace: shown, session }, [, navigate]] = [useScope(), useLocation()];
  const [choices, setChoices] = useState({
    ...start,
    stays: true,
    namespace: shown || details.suggestedNamespace || name,
    mode: '',
    approval: 'Automatic',
  });
  const [others, setOthers] = useState<string[]>([]);
  const choose = (change: Partial<typeof choices>): void => setChoices({ ...choices, ...change });
  const [namespace] = useDebouncedValue(choices.namespace, 300);

  const { modes, mode } = modesFor(details, choices);
  const group = useGet(groupSchema, pathOf(['groups', namespace]), { enabled: isNamespaceName(namespace) });
  const { targets: fixed, refusal } = group.data ?? {};
  const needsOthers = !fixed && ['SingleNamespace', 'MultiNamespace'].includes(mode);
  const targets = fixed ? undefined : targetsFor(mode, namespace, others);
  const fault = faultOfTargets(mode, others);
  const hasOthers = others.length > 0 && !fault;
  const isComplete = isNamespaceName(namespace) && (!needsOthers || hasOthers);
  const canPreview = isComplete && group.isSuccess;
  const terms = { catalog, ...termsOf(details, choices) };
  const query = { ...terms, namespace, targets: targets?.join() };
  const preview = useGet(previewSchema, pathOf(['packages', name, 'preview'], query), {
    enabled: canPreview,
  });
  const manual = choices.approval === 'Manual';
  const isShown = canPreview && namespace === choices.namespace;

  return (
    <Stack>
      <SimpleGrid cols={{ base: 1, sm: 3 }}>
        <VersionFields details={details} choice={choices} onChange={choose} />
        <Autocomplete
          label="Namespace"
          description="Where it runs"
          data={session.namespaces}
          limit={20}
          value={choices.namespace}
          onChange={(value) => choose({ namespace: value })}
          error={!isNamespaceName(choices.namespace) && 'Write lower-case letters, digits and dashes'}
        />
        {fixed ? (
          <NativeSelect
            label="Mode"
            description="Its OperatorGroup decides what it serves"
            disabled
            data={[fixed.join(', ') || MODES.AllNamespaces]}
          />
        ) : (
          <NativeSelect
            label="Mode"
            description="Which namespaces it serves"
            data={modes.map(([value, label]) => ({ value, label }))}
            value={mode}
            onChange={({ target }) => choose({ mode: target.value })}
          />
        )}
        <NativeSelect
          label="Approval"
          description="Manual asks before every version"
          data={['Automatic', 'Manual']}
          value={choices.approval}
          onChange={({ target }) => choose({ approval: target.value })}
        />
        {needsOthers && (
          <TagsInput
            label="Namespaces to serve"
            data={session.namespaces}
            limit={20}
            maxTags={mode === 'SingleNamespace' ? 1 : undefined}
            value={others}
            onChange={setOthers}
            error={fault}
          />
        )}
      </SimpleGrid>
      <Divider />
      <ErrorAlert error={group.error} />
      <Notice color="red" title="You cannot install it there" text={refusal} />
      {isShown && (
        <>
          <MissingTargets namespace={namespace} targets={targets} />
          <Preparation namespace={namespace} found={group.data} />
          <Loaded result={preview}>
            {(data) => <PreviewView preview={data} of={name} isManual={manual} heldTo={terms.versionRange} />}
          </Loaded>
        </>
      )}
      <Confirm
        label="Confirm and install"
        isReady={isShown && !refusal && isCurrent(preview)}
        run={() =>
          write('POST', pathOf(['operators', namespace]), {
            ...terms,
            package: name,
            manual,
            targets,
            fingerprint: preview.data?.fingerprint,
          })
        }
        onDone={(subscription) => navigate(pathOf(['operators', namespace, String(subscription)]))}
        onFailure={() => Promise.all([group.refetch(), preview.refetch()])}
      />
    </Stack>
  );
}

/** A namespace may be made later, so this only warns. */
function MissingTargets({ namespace, targets = [] }: { namespace: string; targets?: string[] }): ReactNode {
  const known = useScope().session.namespaces;
  const missing = targets.filter((name) => name !== namespace && !known?.includes(name));
  if (missing.length === 0) return null;
  const finding = known ? 'There is no namespace' : 'You may not list namespaces, so it is unknown whether there is';
  return <Notice text={`${finding} ${missing.join(' or ')}. Check the spelling.`} />;
}

function Preparation({ namespace, found }: { namespace: string; found: NamespaceFacts }): ReactNode {
  if (found.targets || found.refusal) return null;
  return (
    <Hint>
      {found.isNewNamespace
        ? `The namespace ${namespace} is made, with an OperatorGroup.`
        : `An OperatorGroup is made in ${namespace}.`}
    </Hint>
  );
}
