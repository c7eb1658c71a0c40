import { Anchor, Button, Group, Paper, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { objectsSchema, type Operand } from '../../src/packages/contract.ts';
import { useGet } from '../data/api.ts';
import { Hint, Rows } from '../components/layout.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { useScope } from '../data/scope.ts';
import { apiPath, CREATE, type Operands, pagePath } from './paths.ts';
import { OperandState } from './status.tsx';

export function OperandList({ of }: { of: Operands }): ReactNode {
  const { api, operator } = of;
  const shown = useScope().namespace;
  const namespace = operator.targets.length === 1 ? operator.targets[0] : shown;
  const result = useGet(objectsSchema, apiPath(of, ['objects'], { namespace }), { live: true });
  return (
    <Stack>
      <Group justify="space-between" wrap="nowrap">
        <Hint>{api.description}</Hint>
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
              <Rows head={['Name', 'Namespace', 'Status', 'Created']} rows={objects.map((one) => rowOf(one, of))} />
            </Paper>
          )
        }
      </Loaded>
    </Stack>
  );
}

function rowOf(object: Operand, of: Operands): [string, ReactNode[]] {
  const { name, namespace, uid = '', creationTimestamp = '' } = object.metadata;
  const link = (
    <Anchor component={Link} href={pagePath(of, [name], namespace)} size="sm" fw={600}>
      {name}
    </Anchor>
  );
  const state = <OperandState object={object} api={of.api} />;
  return [uid, [link, namespace, state, new Date(creationTimestamp).toLocaleString()]];
}
