import { Anchor, Button, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type OperatorRow, operatorsSchema } from '../../src/packages/contract.ts';
import { pathOf, useAnswer, useChanges } from '../api.ts';
import { Heading, Rows, Section, StateBadge } from '../parts/layout.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { useScope } from '../scope.ts';

export function InstalledPage(): ReactNode {
  const { namespace } = useScope();
  useChanges({ namespace });
  const answer = useAnswer(operatorsSchema, pathOf(['operators'], { namespace }), { live: true });
  return (
    <Stack>
      <Heading title="Installed operators" subtitle={namespace ? `In namespace ${namespace}` : 'In all namespaces'} />
      <Loaded answer={answer}>
        {(operators) =>
          operators.length === 0 ? (
            <Empty title="No operator is installed here">
              <Button component={Link} href="/">
                Browse the catalog
              </Button>
            </Empty>
          ) : (
            [...Map.groupBy(operators, (one) => one.namespace)].map(([home, rows]) => (
              <Section key={home} title={home}>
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
    </Stack>
  );
}

function cellsOf({
  namespace,
  name,
  displayName,
  home,
  version,
  channel,
  state,
  summary,
  notes,
}: OperatorRow): ReactNode[] {
  return [
    <>
      <Anchor component={Link} href={pathOf(['operators', namespace, name])} size="sm" fw={600}>
        {displayName}
      </Anchor>
      {home && (
        <Text size="xs" c="dimmed">
          Runs in {home}
        </Text>
      )}
    </>,
    version,
    channel,
    <StateBadge state={state} />,
    [summary, ...notes].map((text) => <div key={text}>{text}</div>),
  ];
}
