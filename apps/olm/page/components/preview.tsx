// What an install or an upgrade brings.
import { Alert, Badge, Group, List, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Preview, PermissionRow } from '../../src/packages/contract.ts';
import { Rows, StateBadge } from './layout.tsx';

type Bundle = Preview['bundles'][number];

export function PreviewView({ preview: { problem, bundles } }: { preview: Preview }): ReactNode {
  if (problem)
    return (
      <Alert color="red" title="It cannot be installed">
        {problem}
      </Alert>
    );
  const dependencies = bundles.filter(({ isDependency }) => isDependency);
  return (
    <Stack>
      <Title order={3} size="h6">
        Dependencies
      </Title>
      {dependencies.length === 0 ? (
        <Text size="sm" c="dimmed">
          Nothing else is installed with it.
        </Text>
      ) : (
        <List size="sm">
          {dependencies.map(({ name, why }) => (
            <List.Item key={name}>
              <b>{name}</b>
              {why && `: ${why}`}
            </List.Item>
          ))}
        </List>
      )}
      {bundles.toReversed().map((bundle) => (
        <BundleView key={bundle.name} bundle={bundle} />
      ))}
    </Stack>
  );
}

function BundleView({ bundle: { name, replaces, unreadable, rights, crds } }: { bundle: Bundle }): ReactNode {
  if (unreadable)
    return (
      <Alert color="orange" title={`The rights and CRDs of ${name} are not known`}>
        {unreadable}
      </Alert>
    );
  const changing = rights.filter(({ added, removed }) => added.length + removed.length > 0);
  const unchanged = rights.filter((right) => !changing.includes(right));
  const touched = crds.filter(({ change }) => change !== 'unchanged');
  return (
    <Stack gap="xs">
      <Title order={3} size="h6">
        {replaces ? `Rights that change from ${replaces} to ${name}` : `Rights that ${name} gets`}
      </Title>
      {changing.length > 0 ? (
        <Rights rights={changing} isUpgrade={replaces !== undefined} />
      ) : (
        <Text size="sm" c="dimmed">
          None.
        </Text>
      )}
      {unchanged.length > 0 && (
        <details>
          <summary>Rights that stay ({unchanged.length})</summary>
          <Rights rights={unchanged} isUpgrade />
        </details>
      )}
      <Title order={3} size="h6">
        CRDs of {name}
      </Title>
      {touched.length === 0 ? (
        <Text size="sm" c="dimmed">
          None changes.
        </Text>
      ) : (
        <Rows
          head={['CRD', 'Change', 'Details']}
          rows={touched.map(({ name: crd, change, notes }) => [
            crd,
            [crd, <StateBadge state={change} />, notes.map((note) => <div key={note}>{note}</div>)],
          ])}
        />
      )}
    </Stack>
  );
}

function Rights({ rights, isUpgrade }: { rights: PermissionRow[]; isUpgrade: boolean }): ReactNode {
  const verbs = (all: string[], sign: string, color: string): ReactNode =>
    all.map((verb) => (
      <Badge key={verb} size="sm" radius="sm" tt="none" variant="light" color={color}>
        {sign}
        {verb === '*' ? 'everything' : verb}
      </Badge>
    ));
  const rows = rights.map(({ where, what, added, removed, kept }): [string, ReactNode[]] => [
    `${where} ${what}`,
    [
      what,
      where || (
        <Text span inherit fw={600} c="orange.8">
          Whole cluster
        </Text>
      ),
      <Group gap={4}>
        {verbs(added, isUpgrade ? '+ ' : '', isUpgrade ? 'orange' : 'gray')}
        {verbs(removed, '− ', 'teal')}
        {verbs(kept, '', 'gray')}
      </Group>,
    ],
  ]);
  return <Rows head={['On', 'Where', 'May']} rows={rows} />;
}
