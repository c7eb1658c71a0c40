import { Alert, Button, Group, Tabs, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { type OperatorDetails, operatorDetailsSchema, previewSchema } from '../../src/packages/contract.ts';
import { pathOf, useAnswer, useChanges, useWrite, write } from '../api.ts';
import { EditorPage } from '../operands/editor-page.tsx';
import { OperandList } from '../operands/operand-list.tsx';
import { OperandPage } from '../operands/operand-page.tsx';
import { CREATE } from '../operands/paths.ts';
import { Confirm } from '../parts/confirm.tsx';
import { Heading, Section, StateBadge } from '../parts/layout.tsx';
import { PreviewView } from '../parts/preview.tsx';
import { Empty, Loaded, Problem } from '../parts/states.tsx';
import { Icon, Prose } from '../parts/untrusted.tsx';

export type Place = Record<'namespace' | 'name', string> & Partial<Record<'api' | 'object' | 'action', string>>;

const OVERVIEW = 'overview';

export function OperatorPage({ place }: { place: Place }): ReactNode {
  const answer = useAnswer(operatorDetailsSchema, pathOf(['operators', place.namespace, place.name]), { live: true });
  const api = answer.data?.apis.find(({ name }) => name === place.api);
  useChanges(api ? { apiVersion: `${api.group}/${api.version}`, kind: api.kind } : { namespace: place.namespace });
  return (
    <Loaded answer={answer}>
      {(operator) => {
        if (place.api && !api) return <Empty title={`This operator serves no ${place.api}`} />;
        if (!api || !place.object)
          return (
            <Operator operator={operator} tab={place.api ?? OVERVIEW}>
              {api && <OperandList key={api.name} of={{ operator, api }} />}
            </Operator>
          );
        if (place.object === CREATE || place.action)
          return <EditorPage key={place.object} of={{ operator, api }} name={place.action && place.object} />;
        return <OperandPage of={{ operator, api }} name={place.object} />;
      }}
    </Loaded>
  );
}

function Operator({
  operator,
  tab,
  children,
}: {
  operator: OperatorDetails;
  tab: string;
  children: ReactNode;
}): ReactNode {
  const { namespace, name, displayName, icon, version, channel, state, summary, notes, plan, home, apis, description } =
    operator;
  const [, navigate] = useLocation();
  const path = pathOf(['operators', namespace, name]);
  const facts = [version, channel && `channel ${channel}`, `namespace ${home ?? namespace}`]
    .filter(Boolean)
    .join(' · ');
  return (
    <>
      <Heading
        title={displayName}
        trail={[['Installed', '/operators']]}
        icon={<Icon icon={icon} name={displayName} size={56} />}
        subtitle={
          <Group gap="xs">
            <StateBadge state={state} />
            {facts}
          </Group>
        }
      >
        {!home && (
          <Confirm
            label="Uninstall"
            title={`Uninstall ${displayName}?`}
            isDestructive
            run={() => write('DELETE', path)}
            onDone={() => navigate('/operators')}
          >
            The operator stops, and loses its rights. Its CRDs, their objects and what those run all stay, with nothing
            to look after them.
          </Confirm>
        )}
      </Heading>
      {state !== 'Ready' && !plan && (
        <Alert
          role="status"
          color={state === 'Stuck' ? 'red' : 'blue'}
          title={state === 'Stuck' ? 'It is stuck' : undefined}
        >
          {summary}
        </Alert>
      )}
      {notes.map((note) => (
        <Alert key={note} color="orange">
          {note}
        </Alert>
      ))}
      {plan && <Approval key={plan.uid} operator={operator} plan={plan} />}
      <Tabs
        value={tab}
        onChange={(value) => navigate(value && value !== OVERVIEW ? `${path}/${encodeURIComponent(value)}` : path)}
      >
        <Tabs.List>
          <Tabs.Tab value={OVERVIEW}>Overview</Tabs.Tab>
          {apis.map((api) => (
            <Tabs.Tab key={api.name} value={api.name}>
              {api.displayName || api.kind}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={tab} pt="md">
          {children ?? (
            <Section title="About">
              {description ? (
                <Prose text={description} />
              ) : (
                <Text size="sm" c="dimmed">
                  {version ? 'It has no description.' : 'It is not installed yet.'}
                </Text>
              )}
            </Section>
          )}
        </Tabs.Panel>
      </Tabs>
    </>
  );
}

function Approval({
  operator: { namespace, package: name, version },
  plan,
}: {
  operator: OperatorDetails;
  plan: NonNullable<OperatorDetails['plan']>;
}): ReactNode {
  const preview = useAnswer(previewSchema, pathOf(['packages', name, 'preview'], { namespace, plan: plan.name }));
  const approve = useWrite(
    () => write('POST', pathOf(['plans', namespace, plan.name, 'approval']), { uid: plan.uid }),
    () => {},
  );
  return (
    <Section title={version ? 'An upgrade awaits approval' : 'Its installation awaits approval'}>
      <Loaded answer={preview}>{(data) => <PreviewView preview={data} />}</Loaded>
      <Problem error={approve.error} />
      <Group justify="flex-end">
        <Button
          disabled={preview.isPending}
          loading={approve.isPending || approve.isSuccess}
          onClick={() => approve.mutate()}
        >
          Approve
        </Button>
      </Group>
    </Section>
  );
}
