import { Anchor, Button, Group, Paper, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { objectsSchema } from '../../src/packages/contract.ts';
import { useGet } from '../data/api.ts';
import { Rows } from '../components/layout.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { useScope } from '../data/scope.ts';
import { apiPath, CREATE, type Operands, pagePath } from './paths.ts';
import { OperandState } from './status.tsx';

export function OperandList({ of }: { of: Operands }): ReactNode {
  const {
    api,
    operator: { targets },
  } = of;
  const shown = useScope().namespace;
  const namespace = targets.length === 1 ? targets[0] : shown;
  const result = useGet(objectsSchema, apiPath(of, ['objects'], { namespace }), { live: true });
  return (
    <Stack>
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm" c="dimmed">
          {api.description}
        </Text>
        <Button component={Link} href={pagePath(of, [CREATE], namespace)} miw="max-content">
          Create {api.kind}
        </Button>
      </Group>
      <Loaded result={result}>
        {(objects) =>
          objects.length === 0 ? (
            <Empty title={`No ${api.kind} yet`}>{namespace && `This shows namespace ${namespace}.`}</Empty>
          ) : (
            <Paper withBorder px="md" py="xs">
              <Rows
                head={['Name', 'Namespace', 'Status', 'Created']}
                rows={objects.map((object) => {
                  const { name, namespace: home, uid = '', creationTimestamp = '' } = object.metadata;
                  const link = (
                    <Anchor component={Link} href={pagePath(of, [name], home)} size="sm" fw={600}>
                      {name}
                    </Anchor>
                  );
                  return [
                    uid,
                    [
                      link,
                      home,
                      <OperandState object={object} api={api} />,
                      new Date(creationTimestamp).toLocaleString(),
                    ],
                  ];
                })}
              />
            </Paper>
          )
        }
      </Loaded>
    </Stack>
  );
}
