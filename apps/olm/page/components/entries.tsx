import { List, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { listOf } from '../../src/model/text.ts';
import type { UninstallEntry } from '../../src/packages/contract.ts';
import { Notice } from './states.tsx';

const CLAIM = 'PersistentVolumeClaim';
export const isClaim = ({ kind }: UninstallEntry): boolean => kind === CLAIM;

/** Says which kinds are missing from the lists, if any. */
export function Unlisted({ kinds }: { kinds: string[] }): ReactNode {
  if (kinds.length === 0) return null;
  const hasClaims = kinds.includes(CLAIM);
  const names = listOf(hasClaims ? [CLAIM, ...kinds] : kinds);
  const text = `These kinds could not be listed, so what becomes of their objects is unknown: ${names}.`;
  return <Notice color={hasClaims ? 'red' : undefined} text={text} />;
}

/** Objects that go, or stay. It shows nothing if there are none. */
export function Entries({ title, entries }: { title: string; entries: UninstallEntry[] }): ReactNode {
  if (entries.length === 0) return null;
  return (
    <Stack gap={4}>
      <Text fw={600}>{title}</Text>
      <List size="sm" aria-label={title}>
        {entries.map(({ kind, name, reason }, index) => (
          <List.Item key={index}>
            {kind} {name}
            {reason && `: ${reason}`}
          </List.Item>
        ))}
      </List>
    </Stack>
  );
}
