// An operand's status and settings, as its descriptors say to show them.
import { Button, Code, Group, SimpleGrid, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import * as z from 'zod';
import type { Descriptor } from '../../src/packages/contract.ts';
import { hintsOf, labelOf } from '../form/descriptors.ts';
import { yamlOf } from '../form/yaml-box.tsx';
import { Rows, Section, StateBadge } from '../components/layout.tsx';
import { toneOf } from '../components/tones.ts';
import { SafeLink } from '../components/untrusted.tsx';
import { describedValues } from './described.ts';
import type { Condition } from './state.ts';

const wordsSchema = z.array(z.string()).min(1);
const podsSchema = z.record(z.string(), z.array(z.string()).nullable());

export function Conditions({ conditions }: { conditions: Condition[] }): ReactNode {
  if (conditions.length === 0) return null;
  return (
    <Section title="Conditions">
      <Rows
        head={['Type', 'Status', 'Reason', 'Message']}
        rows={conditions.map(({ type, status, reason, message, tone, isStale }, index) => [
          String(index),
          [type, <StateBadge state={isStale ? `${status}, out of date` : status} tone={tone} />, reason, message],
        ])}
      />
    </Section>
  );
}

interface DescribedFieldsProps {
  title: string;
  descriptors: Descriptor[];
  values: unknown;
  /** Leaves out what is not set. */
  onlySet?: boolean;
  /** The object is not known to be healthy, so no value is green: a phase can say Running all the same. */
  isMuted?: boolean;
}

export function DescribedFields({ title, descriptors, values, onlySet, isMuted }: DescribedFieldsProps): ReactNode {
  const { fields, lists } = describedValues(descriptors, values, onlySet);
  if (fields.length + lists.length === 0) return null;
  const nameOf = ({ displayName, path }: Descriptor): string => displayName || path;
  return (
    <Section title={title}>
      <SimpleGrid component="dl" m={0} cols={{ base: 1, sm: 2, md: 4 }}>
        {fields.map(({ descriptor, value }, index) => (
          <Stack key={index} gap={2}>
            <Text component="dt" size="xs" c="dimmed" title={descriptor.description}>
              {nameOf(descriptor)}
            </Text>
            <Text component="dd" size="sm">
              <DescribedValue descriptor={descriptor} value={value} isMuted={isMuted} />
            </Text>
          </Stack>
        ))}
      </SimpleGrid>
      {lists.map(({ path, columns, rows }) => (
        <div key={path}>
          <Text component="h3" size="sm" fw={600}>
            {labelOf(path.replace(/.*\./, ''))}
          </Text>
          <Rows
            head={columns.map(nameOf)}
            rows={rows.map((cells, index) => [
              String(index),
              cells.map((cell) => <DescribedValue {...cell} isMuted={isMuted} />),
            ])}
          />
        </div>
      ))}
    </Section>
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

interface ValueProps {
  descriptor: Descriptor;
  value: unknown;
  isMuted: boolean | undefined;
}

function DescribedValue({ descriptor, value, isMuted }: ValueProps): ReactNode {
  const badge = (state: string): ReactNode => (
    <StateBadge state={state} tone={isMuted && toneOf(state) === 'teal' ? 'gray' : undefined} />
  );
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
          {badge(state)}
          {names.length}: {names.join(', ')}
        </Group>
      ) : null,
    );
  const words = wordsSchema.safeParse(value).data?.join(', ');
  const shown = words ?? (typeof value === 'string' ? value : yamlOf(value));
  if (has('password')) return <Password>{shown}</Password>;
  if (has('org.w3:link')) return <SafeLink href={shown}>{shown}</SafeLink>;
  if (has('io.kubernetes.phase')) return badge(shown);
  if (typeof value === 'object' && !words)
    return (
      <Code block mah={200} tabIndex={0}>
        {shown}
      </Code>
    );
  return has('podCount') ? `${shown.trim()} ${value === 1 ? 'pod' : 'pods'}` : shown;
}
