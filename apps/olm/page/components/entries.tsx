import { List, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { UninstallEntry } from '../../src/packages/contract.ts';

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
