import { Anchor, Button, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type OperatorRow, operatorsSchema } from '../../src/packages/contract.ts';
import { pathOf, useChanges, useGet } from '../data/api.ts';
import { Heading, Hint, Rows, Section, StateBadge } from '../components/layout.tsx';
import { Empty, Loaded, OtherNamespace } from '../components/states.tsx';
import { useScope } from '../data/scope.ts';

export function InstalledPage(): ReactNode {
  const { namespace } = useScope();
  useChanges({ namespace });
  const result = useGet(operatorsSchema, pathOf(['operators'], { namespace }), { live: true });
  return (
    <Stack>
      <Heading title="Installed operators" subtitle={namespace ? `In namespace ${namespace}` : 'In all namespaces'} />
      <Loaded result={result}>
        {(operators) =>
          operators.length === 0 ? (
            <Empty title="No operator is installed here">
              <Button component={Link} href="/">
                Browse the catalog
              </Button>
            </Empty>
          ) : (
            [...Map.groupBy(operators, (one) => one.namespace)].map(([title, rows]) => (
              <Section key={title} title={title}>
                <Rows
                  widths={['26%', '12%', '12%', '14%']}
                  head={['Operator', 'Version', 'Channel', 'State', 'Why']}
                  rows={rows.map((row) => [row.name, cellsOf(row)])}
                />
              </Section>
            ))
          )
        }
      </Loaded>
      <OtherNamespace result={result} />
    </Stack>
  );
}

function cellsOf(row: OperatorRow): ReactNode[] {
  const { namespace, name, displayName, installedIn, version, channel, state, summary, notes } = row;
  return [
    <>
      <Anchor component={Link} href={pathOf(['operators', namespace, name])} size="sm" fw={600}>
        {displayName}
      </Anchor>
      {installedIn && <Hint size="xs">Runs in {installedIn}</Hint>}
    </>,
    <>
      {version}
      {row.availableVersion && <Hint size="xs">{row.availableVersion} is available</Hint>}
    </>,
    channel,
    <StateBadge state={row.isDeleting ? 'Deleting' : state} />,
    [summary, ...notes].map((text) => <div key={text}>{text}</div>),
  ];
}
