import { Autocomplete, Button, Divider, Group, NativeSelect, SimpleGrid, Stack, TagsInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { groupSchema, type PackageDetails, previewSchema } from '../../src/packages/contract.ts';
import { pathOf, useGet, useAction, write } from '../data/api.ts';
import { PreviewView } from '../components/preview.tsx';
import { Loaded, ErrorAlert } from '../components/states.tsx';
import { useScope } from '../data/scope.ts';

const MODES = {
  AllNamespaces: 'All namespaces',
  OwnNamespace: 'Its own namespace',
  SingleNamespace: 'One other namespace',
  MultiNamespace: 'Several namespaces',
};
const isName = (text: string): boolean => /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(text);

/** Those that the channel supports, and the one in force. */
function modesFor(
  { channels }: PackageDetails,
  chosen: Record<'channel' | 'mode', string>,
): { modes: [string, string][]; mode: string } {
  const supported = channels.find((one) => one.name === chosen.channel)?.installModes ?? [];
  const modes = Object.entries(MODES).filter(([type]) => supported.length === 0 || supported.includes(type));
  return { modes, mode: (modes.find(([type]) => type === chosen.mode) ?? modes[0])?.[0] ?? '' };
}

export function InstallForm({ details }: { details: PackageDetails }): ReactNode {
  const { name, catalog, channels } = details;
  const [{ namespace: shown, session }, [, navigate]] = [useScope(), useLocation()];
  const [choices, setChoices] = useState({
    channel: details.defaultChannel,
    namespace: shown || details.suggestedNamespace || name,
    mode: '',
    approval: 'Automatic',
  });
  const [others, setOthers] = useState<string[]>([]);
  const choose = (change: Partial<typeof choices>): void => setChoices({ ...choices, ...change });
  const [namespace] = useDebouncedValue(choices.namespace, 300);

  const { modes, mode } = modesFor(details, choices);
  const group = useGet(groupSchema, pathOf(['groups', namespace]), { enabled: isName(namespace) });
  const fixed = group.data?.targets;
  const needsOthers = !fixed && ['SingleNamespace', 'MultiNamespace'].includes(mode);
  const targets = fixed ? undefined : needsOthers ? others : [namespace].filter(() => mode === 'OwnNamespace');
  const isComplete = isName(namespace) && (!needsOthers || others.length > 0);
  const query = { namespace, catalog, channel: choices.channel, targets: targets?.join() };
  const preview = useGet(previewSchema, pathOf(['packages', name, 'preview'], query), {
    enabled: isComplete && !group.isPending,
  });
  const install = useAction(
    () =>
      write('POST', pathOf(['operators', namespace]), {
        package: name,
        catalog,
        channel: choices.channel,
        manual: choices.approval === 'Manual',
        targets,
      }),
    (subscription) => navigate(pathOf(['operators', namespace, String(subscription)])),
  );
  const isShown = isComplete && namespace === choices.namespace && preview.isSuccess && !preview.data.problem;

  return (
    <Stack>
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        <NativeSelect
          label="Channel"
          description="Which versions it follows"
          data-autofocus
          data={channels
            .filter(({ fault }) => !fault)
            .map((one) => ({
              value: one.name,
              label: `${one.name}, at ${one.version}${one.deprecation && ' (deprecated)'}`,
            }))}
          value={choices.channel}
          onChange={({ target }) => choose({ channel: target.value })}
        />
        <Autocomplete
          label="Namespace"
          description="Where it runs. A new one is made"
          data={session.namespaces}
          limit={20}
          value={choices.namespace}
          onChange={(value) => choose({ namespace: value })}
          error={!isName(choices.namespace) && 'Write lower-case letters, digits and dashes'}
        />
        {fixed ? (
          <NativeSelect
            label="Mode"
            description="This namespace's OperatorGroup decides what it serves"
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
          description="Manual asks before this and every later version"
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
          />
        )}
      </SimpleGrid>
      <Divider />
      {isComplete && <Loaded result={preview}>{(data) => <PreviewView preview={data} />}</Loaded>}
      <Stack pos="sticky" bottom={0} py="sm" bg="var(--mantine-color-body)">
        <ErrorAlert error={install.error} />
        <Group justify="flex-end">
          <Button disabled={!isShown} loading={install.isPending} onClick={() => install.mutate()}>
            Confirm and install
          </Button>
        </Group>
      </Stack>
    </Stack>
  );
}
