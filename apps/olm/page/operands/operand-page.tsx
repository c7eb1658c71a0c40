import { formatJson } from '@ballast/framework/json';
import { Button, Code, Group, SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';
import { childrenSchema, type Descriptor, objectSchema, type Operand } from '../../src/packages/contract.ts';
import { useGet, write } from '../data/api.ts';
import { actionValueOf, hintsOf } from '../form/descriptors.ts';
import { parsePath, valueAt, withValue } from '../form/values.ts';
import { yamlOf } from '../form/yaml-box.tsx';
import { Confirm } from '../components/confirm.tsx';
import { Heading, Hint, Rows, Section, StateBadge } from '../components/layout.tsx';
import { Loaded } from '../components/states.tsx';
import { apiPath, breadcrumbsOf, type Operands, pagePath } from './paths.ts';
import { Conditions, conditionsOf, DescribedValue, OperandState } from './status.tsx';

export function OperandPage({ of, name }: { of: Operands; name: string }): ReactNode {
  const namespace = useSearchParams()[0].get('namespace') ?? undefined;
  const result = useGet(objectSchema, apiPath(of, ['objects', name], { namespace }), { live: true });
  return <Loaded result={result}>{(object) => <OperandView of={of} object={object} />}</Loaded>;
}

function OperandView({ of, object }: { of: Operands; object: Operand }): ReactNode {
  const { api } = of;
  const { name, namespace, uid } = object.metadata;
  const [, navigate] = useLocation();
  const path = apiPath(of, ['objects', name], { namespace, uid });
  const conditions = conditionsOf(object, api);
  const settings = api.specDescriptors.filter((one) => valueAt(object.spec, parsePath(one.path)) !== undefined);
  return (
    <>
      <Heading
        title={name}
        breadcrumbs={breadcrumbsOf(of)}
        subtitle={
          <Group gap="xs">
            <OperandState object={object} api={api} />
            {api.kind}
            {namespace && ` in ${namespace}`}
          </Group>
        }
      >
        {api.actionDescriptors.map((action, index) => {
          const [label, value] = [action.displayName || action.path, actionValueOf(action)];
          const edited = withValue(object, ['spec', ...parsePath(action.path)], value);
          return (
            <Confirm
              key={index}
              label={label}
              title={`${label}?`}
              run={() => write('PUT', path, { original: object, edited })}
            >
              {action.description} This sets <Code>spec.{action.path}</Code> to <Code>{formatJson(value)}</Code>.
            </Confirm>
          );
        })}
        <Button component={Link} href={pagePath(of, [name, 'edit'], namespace)}>
          Edit
        </Button>
        <Confirm
          label="Delete"
          title={`Delete ${name}?`}
          isDestructive
          run={() => write('DELETE', path)}
          onDone={() => navigate(pagePath(of))}
        >
          What this {api.kind} runs is deleted with it. That cannot be undone.
        </Confirm>
      </Heading>
      <DescribedFields title="Status" descriptors={api.statusDescriptors} values={object.status} />
      {conditions.length > 0 && (
        <Section title="Conditions">
          <Conditions conditions={conditions} />
        </Section>
      )}
      <DescribedFields title="Settings" descriptors={settings} values={object.spec} />
      {api.resources.length > 0 && <Children path={apiPath(of, ['objects', name, 'children'], { namespace })} />}
      <details>
        <summary>YAML</summary>
        <Code block mt="xs">
          {yamlOf(object)}
        </Code>
      </details>
    </>
  );
}

interface DescribedFieldsProps {
  title: string;
  descriptors: Descriptor[];
  values: unknown;
}

function DescribedFields({ title, descriptors, values }: DescribedFieldsProps): ReactNode {
  const shown = descriptors.filter(
    (one) => !hintsOf(one).some((hint) => hint === 'hidden' || hint === 'io.kubernetes.conditions'),
  );
  if (shown.length === 0) return null;
  return (
    <Section title={title}>
      <SimpleGrid component="dl" m={0} cols={{ base: 1, sm: 2, md: 4 }}>
        {shown.map((descriptor, index) => (
          <Stack key={index} gap={2}>
            <Text component="dt" size="xs" c="dimmed" title={descriptor.description}>
              {descriptor.displayName || descriptor.path}
            </Text>
            <Text component="dd" size="sm">
              <DescribedValue descriptor={descriptor} value={valueAt(values, parsePath(descriptor.path))} />
            </Text>
          </Stack>
        ))}
      </SimpleGrid>
    </Section>
  );
}

function Children({ path }: { path: string }): ReactNode {
  const result = useGet(childrenSchema, path, { live: true });
  return (
    <Section title="Resources">
      <Loaded result={result}>
        {({ children, unknown }) => (
          <>
            {children.length === 0 ? (
              <Hint>It has made none yet.</Hint>
            ) : (
              <Rows
                head={['Kind', 'Name', 'State']}
                rows={children.map(({ kind, name, state, podProblem }) => [
                  `${kind} ${name}`,
                  [kind, name, podProblem || (state && <StateBadge state={state} />)],
                ])}
              />
            )}
            {unknown.length > 0 && <Hint>These could not be listed with your rights: {unknown.join(', ')}.</Hint>}
          </>
        )}
      </Loaded>
    </Section>
  );
}
