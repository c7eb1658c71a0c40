import { Anchor, Group, Paper, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { objectsSchema, type Operand } from '../../src/packages/contract.ts';
import { useGet } from '../data/api.ts';
import { useActions } from '../components/actions.tsx';
import { Hint, Rows, StateBadge } from '../components/layout.tsx';
import { Empty, Loaded, Notice, OtherNamespace } from '../components/states.tsx';
import { useScope } from '../data/scope.ts';
import { whyNotServed } from './editor-targets.ts';
import { apiPath, CREATE, needOf, type Operands, pagePath } from './paths.ts';
import { stateOf } from './state.ts';

export function OperandList({ of }: { of: Operands }): ReactNode {
  const { api, operator } = of;
  const shown = useScope().namespace;
  // An operator that serves one other namespace is found under its own, where it has no objects.
  const isAtHome = !shown || shown === operator.namespace;
  const namespace = isAtHome && operator.targets.length === 1 ? operator.targets[0] : shown;
  const result = useGet(objectsSchema, apiPath(of, ['objects'], { namespace }), { live: true });
  const { buttons, refusals } = useActions([
    // With no namespace shown, the form asks for one, and the user may have the right in only some.
    {
      label: `Create ${api.kind}`,
      href: pagePath(of, [CREATE], namespace),
      needs: namespace || !api.namespaced ? [needOf(of, 'create', { namespace })] : [],
    },
  ]);
  return (
    <Stack>
      <Group justify="space-between" wrap="nowrap">
        <Hint>{api.description}</Hint>
        {buttons}
      </Group>
      {refusals}
      {api.namespaced && <Notice text={whyNotServed(operator, namespace)} />}
      {api.namespaced && shown && shown !== namespace && <Hint>These are in {namespace}, which it serves.</Hint>}
      <Loaded result={result}>
        {(objects) =>
          objects.length === 0 ? (
            <Empty title={`No ${api.kind} yet`}>{namespace && `This shows namespace ${namespace}.`}</Empty>
          ) : (
            <Paper withBorder px="md" py="xs">
              <Rows
                head={['Name', 'Namespace', 'Status', 'Message', 'Created']}
                rows={objects.map((one) => rowOf(one, of))}
              />
            </Paper>
          )
        }
      </Loaded>
      <OtherNamespace result={result} />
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
  const { label, tone, message } = stateOf(object, of.api);
  const state = <StateBadge state={label} tone={tone} />;
  return [uid, [link, namespace, state, message, new Date(creationTimestamp).toLocaleString()]];
}
