// What an install, an upgrade or a rollback does: the other operators, and the rights, CRDs and objects of each.
import { Badge, Group, List, Stack, Text, Title } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { BundlePreview, PermissionRow, Preview } from '../../src/packages/contract.ts';
import { Hint, Rows, StateBadge } from './layout.tsx';
import { Notice } from './states.tsx';

const COLUMNS = ['40%', '20%'];

/** Whether the page shows a preview that may be agreed to. */
export function isCurrent({ isSuccess, isFetching, data }: UseQueryResult<Preview>): boolean {
  return isSuccess && !isFetching && !data.problem;
}

interface PreviewProps {
  preview: Preview;
  /** The package that the page is about. */
  of: string;
  /** Whether later upgrades wait for approval. Without it, what follows is not shown. */
  isManual?: boolean;
  /** The version that it is held to. */
  heldTo?: string;
}

export function PreviewView({ preview, of, isManual, heldTo }: PreviewProps): ReactNode {
  const { problem, caveats, bundles, later } = preview;
  if (problem) return <Notice color="red" title="It cannot be done" text={problem} />;
  const { own = [], others = [] } = Object.groupBy(bundles, ({ packageName }) =>
    packageName === of ? 'own' : 'others',
  );
  return (
    <Stack>
      {bundles.map(({ name, goesBack, why }) => goesBack && <Notice key={name} text={why} />)}
      {caveats.map((text) => (
        <Notice key={text} text={text} />
      ))}
      <Part title="Operators">
        {bundles.length > 0 && (
          <List size="sm">
            {[...own, ...others].map((bundle) => (
              <List.Item key={bundle.name}>
                <Move bundle={bundle} />
                {!bundle.replaces && others.includes(bundle) && ', with a Subscription of its own'}.{' '}
                {!bundle.goesBack && bundle.why}
              </List.Item>
            ))}
          </List>
        )}
        {own.length === 0 && <Hint>No new version of {of} is installed now.</Hint>}
        {others.length === 0 && <Hint>Nothing else is installed or upgraded with it.</Hint>}
      </Part>
      {isManual !== undefined && <Afterwards later={later} isManual={isManual} heldTo={heldTo} />}
      {[...own, ...others].map((bundle) => (
        <BundleView key={bundle.name} bundle={bundle} />
      ))}
    </Stack>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Stack gap={4}>
      <Title order={3} size="h6">
        {title}
      </Title>
      {children}
    </Stack>
  );
}

function Move({ bundle: { name, replaces, goesBack } }: { bundle: BundlePreview }): ReactNode {
  if (!replaces)
    return (
      <>
        <b>{name}</b> is installed
      </>
    );
  return (
    <>
      {replaces} {goesBack ? 'goes back' : 'is upgraded'} to <b>{name}</b>
    </>
  );
}

function Afterwards({
  later,
  isManual,
  heldTo,
}: Pick<PreviewProps, 'isManual' | 'heldTo'> & Pick<Preview, 'later'>): ReactNode {
  const how = isManual ? 'each once it is approved' : 'without asking you again';
  return (
    <Part title="Afterwards">
      <Text size="sm">
        {heldTo ? `It stays at ${heldTo} until you allow upgrades.` : `It upgrades along its channel, ${how}.`}{' '}
        {later.length > 0 ? 'These follow in turn:' : !heldTo && 'No upgrade follows yet.'}
      </Text>
      {later.map((bundle) => (
        <details key={bundle.name}>
          <summary>
            <Move bundle={bundle} />
            {bundle.rights.some(({ added }) => added.length > 0) && ', with more rights'}
          </summary>
          <BundleView bundle={bundle} />
        </details>
      ))}
    </Part>
  );
}

function BundleView({ bundle }: { bundle: BundlePreview }): ReactNode {
  const { name, replaces, unreadable, rights, crds, objects } = bundle;
  if (unreadable) return <Notice title={`The rights and CRDs of ${name} are not known`} text={unreadable} />;
  const changing = rights.filter(({ added, removed }) => added.length + removed.length > 0);
  const unchanged = rights.filter((right) => !changing.includes(right));
  const touched = crds.filter(({ change }) => change !== 'unchanged');
  const added = objects.filter(({ isNew }) => isNew);
  return (
    <>
      <Part title={replaces ? `Rights that change from ${replaces} to ${name}` : `Rights that ${name} gets`}>
        {changing.length > 0 ? <Rights rights={changing} isUpgrade={replaces !== undefined} /> : <Hint>None.</Hint>}
        {unchanged.length > 0 && (
          <details>
            <summary>Rights that stay ({unchanged.length})</summary>
            <Rights rights={unchanged} isUpgrade />
          </details>
        )}
      </Part>
      {touched.length > 0 && (
        <Part title={`CRDs of ${name}`}>
          <Rows
            head={['CRD', 'Change', 'Details']}
            widths={COLUMNS}
            rows={touched.map(({ name: crd, change, notes }) => [
              crd,
              [crd, <StateBadge state={change} />, notes.map((note) => <div key={note}>{note}</div>)],
            ])}
          />
        </Part>
      )}
      {added.length > 0 && (
        <Part title={`New objects of ${name}`}>
          <Text size="sm">{added.map((one) => `${one.kind} ${one.name}`).join(', ')}</Text>
        </Part>
      )}
    </>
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
        <Text span inherit fw={600} c="var(--mantine-color-orange-light-color)">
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
  return <Rows head={['On', 'Where', 'May']} widths={COLUMNS} rows={rows} />;
}
