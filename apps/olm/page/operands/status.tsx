// An operand's status, as its descriptors say to show it.
import { Button, Code, Group, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import * as z from 'zod';
import type { Api, Descriptor, Operand } from '../../src/packages/contract.ts';
import { hintsOf } from '../form/descriptors.ts';
import { parsePath, valueAt } from '../form/values.ts';
import { yamlOf } from '../form/yaml-box.tsx';
import { Rows, StateBadge } from '../components/layout.tsx';
import { SafeLink } from '../components/untrusted.tsx';

const text = z.string().catch('');
const conditionsSchema = z.array(z.object({ type: text, status: text, reason: text, message: text })).catch([]);
const podsSchema = z.record(z.string(), z.array(z.string()).nullable());
const HEALTHY = /^(Ready|Available|\w*Installed)$/;

const describedBy = (api: Api, hint: string): string | undefined =>
  api.statusDescriptors.find((one) => hintsOf(one).includes(hint))?.path;

export function conditionsOf(object: Operand, api: Api): z.output<typeof conditionsSchema> {
  return conditionsSchema.parse(
    valueAt(object.status, parsePath(describedBy(api, 'io.kubernetes.conditions') ?? 'conditions')),
  );
}

/** A phase can say Running long before anything is ready, so a readiness condition is preferred. */
export function OperandState({ object, api }: { object: Operand; api: Api }): ReactNode {
  const main = conditionsOf(object, api).filter(({ type }) => HEALTHY.test(type));
  const condition = main.find(({ type }) => type === 'Ready') ?? main[0];
  const phase = text.parse(valueAt(object.status, parsePath(describedBy(api, 'io.kubernetes.phase') ?? 'phase')));
  const state = condition ? (condition.status === 'True' ? condition.type : condition.reason || 'Not ready') : phase;
  return <StateBadge state={object.metadata.deletionTimestamp ? 'Deleting' : state || 'No status'} />;
}

export function Conditions({ conditions }: { conditions: z.output<typeof conditionsSchema> }): ReactNode {
  return (
    <Rows
      head={['Type', 'Status', 'Reason', 'Message']}
      rows={conditions.map(({ type, status, reason, message }, index) => [
        String(index),
        [type, status, reason, message],
      ])}
    />
  );
}

function Password({ children }: { children: string }): ReactNode {
  const [isShown, { toggle }] = useDisclosure();
  return (
    <Group gap="xs">
      {isShown ? children : '••••••'}
      <Button size="compact-xs" variant="subtle" onClick={toggle}>
        {isShown ? 'Hide' : 'Reveal'}
      </Button>
    </Group>
  );
}

export function DescribedValue({ descriptor, value }: { descriptor: Descriptor; value: unknown }): ReactNode {
  const has = (hint: string): boolean => hintsOf(descriptor).includes(hint);
  if (value === undefined || value === null || value === '')
    return (
      <Text span inherit c="dimmed">
        Not set
      </Text>
    );
  const pods = has('podStatuses') && podsSchema.safeParse(value).data;
  if (pods)
    return Object.entries(pods).map(([state, names]) =>
      names?.length ? (
        <Group key={state} gap="xs">
          <StateBadge state={state} />
          {names.length}: {names.join(', ')}
        </Group>
      ) : null,
    );
  const shown = typeof value === 'string' ? value : yamlOf(value);
  if (has('password')) return <Password>{shown}</Password>;
  if (has('org.w3:link')) return <SafeLink href={shown}>{shown}</SafeLink>;
  if (has('io.kubernetes.phase')) return <StateBadge state={shown} />;
  if (typeof value === 'object')
    return (
      <Code block mah={200}>
        {shown}
      </Code>
    );
  return has('podCount') ? `${shown.trim()} ${value === 1 ? 'pod' : 'pods'}` : shown;
}
