import { formatJson } from '@ballast/framework/json';
import { Code, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { childrenSchema, type Descriptor, objectSchema, type Operand } from '../../src/packages/contract.ts';
import { useGet, write } from '../data/api.ts';
import { actionValueOf } from '../form/descriptors.ts';
import { parsePath, valueAt, withValue } from '../form/values.ts';
import { yamlOf } from '../form/yaml-box.tsx';
import { type Action, useActions } from '../components/actions.tsx';
import { Confirm } from '../components/dialog.tsx';
import { Heading, Hint, Rows, Section, StateBadge } from '../components/layout.tsx';
import { Empty, Loaded, Notice, useHasFailedWith } from '../components/states.tsx';
import { Delete } from './delete.tsx';
import { statusDescriptorsOf } from './described.ts';
import { whyNotServed } from './editor-targets.ts';
import { apiPath, breadcrumbsOf, needOf, type Operands, pagePath } from './paths.ts';
import { conditionsOf, stateOf } from './state.ts';
import { Conditions, DescribedFields } from './status.tsx';

export function OperandPage({ of, name }: { of: Operands; name: string }): ReactNode {
  const namespace = useSearchParams()[0].get('namespace') ?? undefined;
  const result = useGet(objectSchema, apiPath(of, ['objects', name], { namespace }), { live: true });
  if (useHasFailedWith(result, 404))
    return (
      <>
        <Heading title={name} breadcrumbs={breadcrumbsOf(of)} />
        <div role="status">
          <Empty title={`This ${of.api.kind} ${result.data ? 'has been deleted' : 'does not exist'}`} />
        </div>
      </>
    );
  return (
    <Loaded result={result} title={name}>
      {(object) => <OperandView of={of} object={object} />}
    </Loaded>
  );
}

function actionsOn(object: Operand, of: Operands): Action[] {
  const { name, namespace, uid, deletionTimestamp } = object.metadata;
  const subject = namespace ? `${name} in namespace ${namespace}` : name;
  const needs = [needOf(of, 'update', object.metadata)];
  const edit = { label: 'Edit', href: pagePath(of, [name, 'edit'], namespace), needs };
  if (deletionTimestamp) return [];
  const described = (action: Descriptor): Action => {
    const [label, value] = [action.displayName || action.path, actionValueOf(action)];
    const field = ['spec', ...parsePath(action.path)];
    const edited = withValue(object, field, value);
    // A save sends only changes. A value that was already set must count as one, in case someone changes it meanwhile.
    const isSet = formatJson(valueAt(object, field) ?? null) === formatJson(value);
    const original = isSet ? withValue(object, field, undefined) : object;
    const path = apiPath(of, ['objects', name], { namespace, uid });
    const content = (
      <>
        <div>
          {action.description} This sets <Code>spec.{action.path}</Code> to <Code>{formatJson(value)}</Code>.
        </div>
        <Confirm label={label} run={() => write('PUT', path, { original, edited })} />
      </>
    );
    return { label, needs, dialog: { title: `${label}: ${subject}?`, content } };
  };
  const remove = {
    label: 'Delete',
    isDestructive: true,
    needs: [needOf(of, 'delete', object.metadata)],
    dialog: { title: `Delete ${subject}?`, content: <Delete of={of} object={object} /> },
  };
  return [...of.api.actionDescriptors.map(described), edit, remove];
}

function OperandView({ of, object }: { of: Operands; object: Operand }): ReactNode {
  const { api } = of;
  const { name, namespace, uid } = object.metadata;
  const { buttons, refusals } = useActions(actionsOn(object, of));
  const { label, tone, message } = stateOf(object, api);
  return (
    <>
      <Heading
        title={name}
        breadcrumbs={breadcrumbsOf(of)}
        subtitle={
          <Group gap="xs">
            <StateBadge state={label} tone={tone} />
            {api.kind}
            {namespace && ` in ${namespace}`}
          </Group>
        }
      >
        {buttons}
      </Heading>
      {refusals}
      {api.namespaced && <Notice text={whyNotServed(of.operator, namespace)} />}
      <Notice role="status" color={tone} text={message} />
      <DescribedFields
        title="Status"
        descriptors={statusDescriptorsOf(object, api)}
        values={object.status}
        isMuted={tone !== 'teal'}
      />
      <Conditions conditions={conditionsOf(object, api)} />
      <DescribedFields title="Settings" descriptors={api.specDescriptors} values={object.spec} onlySet />
      {api.resources.length > 0 && <Children path={apiPath(of, ['objects', name, 'children'], { namespace, uid })} />}
      <details>
        <summary>YAML</summary>
        <Code block mt="xs" tabIndex={0}>
          {yamlOf(object)}
        </Code>
      </details>
    </>
  );
}

function Children({ path }: { path: string }): ReactNode {
  const result = useGet(childrenSchema, path, { live: true });
  return (
    <Section title="Resources">
      <Loaded result={result}>
        {({ children, unknown }) => (
          <>
            {children.length + unknown.length === 0 && <Hint>It has made none yet.</Hint>}
            {children.length > 0 && (
              <Rows
                head={['Kind', 'Name', 'State']}
                rows={children.map(({ kind, name, state, podProblem }, index) => [
                  String(index),
                  [kind, name, podProblem || (state && <StateBadge state={state} />)],
                ])}
              />
            )}
            {unknown.length > 0 && (
              <Hint>Some may be missing, since these could not be listed: {unknown.join(', ')}.</Hint>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}
