import { Alert, type AlertProps, Group, Tabs } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { type OperatorDetails, operatorDetailsSchema } from '../../src/packages/contract.ts';
import { pathOf, useChanges, useGet } from '../data/api.ts';
import { EditorPage } from '../operands/editor-page.tsx';
import { OperandList } from '../operands/operand-list.tsx';
import { OperandPage } from '../operands/operand-page.tsx';
import { CREATE } from '../operands/paths.ts';
import { Heading, Hint, Section, StateBadge } from '../components/layout.tsx';
import { Loaded, Notice } from '../components/states.tsx';
import { Icon, SafeMarkdown } from '../components/untrusted.tsx';
import { useOperatorActions } from './actions.tsx';
import { Approval } from './approval.tsx';

export type OperatorRoute = Record<'namespace' | 'name', string> & Partial<Record<'api' | 'object' | 'action', string>>;

const OVERVIEW = 'overview';
const ALERTS: Partial<Record<OperatorDetails['state'], AlertProps>> = {
  Stuck: { color: 'red', title: 'It is stuck' },
  Paused: { color: 'orange', title: 'It is paused' },
};

export function OperatorPage({ place }: { place: OperatorRoute }): ReactNode {
  const result = useGet(operatorDetailsSchema, pathOf(['operators', place.namespace, place.name]), { live: true });
  const api = result.data?.apis.find(({ name }) => name === place.api);
  useChanges(api ? { apiVersion: `${api.group}/${api.version}`, kind: api.kind } : { namespace: place.namespace });
  return (
    <Loaded result={result} title={place.name} keepsData={place.object === CREATE || place.action !== undefined}>
      {(operator) => {
        if (place.api && !api)
          return <Heading title={`This operator serves no ${place.api}`} breadcrumbs={[['Installed', '/operators']]} />;
        if (!api || !place.object)
          return (
            <Operator key={operator.uid} operator={operator} tab={place.api ?? OVERVIEW}>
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

interface OperatorProps {
  operator: OperatorDetails;
  tab: string;
  children: ReactNode;
}

function Operator({ operator, tab, children }: OperatorProps): ReactNode {
  const { namespace, name, displayName, icon, version, channel, state, summary, notes, plan, installedIn } = operator;
  const [, navigate] = useLocation();
  const { buttons, refusals } = useOperatorActions(operator);
  const path = pathOf(['operators', namespace, name]);
  const facts = [
    version,
    channel && `channel ${channel}`,
    `namespace ${installedIn ?? namespace}`,
    operator.versionRange && `held to ${operator.versionRange}`,
    operator.availableVersion && `${operator.availableVersion} is available`,
  ];
  return (
    <>
      <Heading
        title={displayName}
        breadcrumbs={[['Installed', '/operators']]}
        icon={<Icon icon={icon} name={displayName} size={56} />}
        subtitle={
          <Group gap="xs">
            <StateBadge state={operator.isDeleting ? 'Deleting' : state} />
            {facts.filter(Boolean).join(' · ')}
          </Group>
        }
      >
        {buttons}
      </Heading>
      {refusals}
      {state !== 'Ready' && !plan && (
        <Alert role="status" color="blue" {...ALERTS[state]}>
          {summary}
        </Alert>
      )}
      {notes.map((note) => (
        <Notice key={note} text={note} />
      ))}
      <Approval operator={operator} />
      <Tabs
        value={tab}
        onChange={(value) => navigate(value && value !== OVERVIEW ? `${path}/${encodeURIComponent(value)}` : path)}
      >
        <Tabs.List>
          <Tabs.Tab value={OVERVIEW}>Overview</Tabs.Tab>
          {operator.apis.map((api) => (
            <Tabs.Tab key={api.name} value={api.name}>
              {api.displayName || api.kind}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={tab} pt="md">
          {children ?? (
            <Section title="About">
              {operator.description ? (
                <SafeMarkdown text={operator.description} />
              ) : (
                <Hint>{version ? 'It has no description.' : 'It is not installed yet.'}</Hint>
              )}
            </Section>
          )}
        </Tabs.Panel>
      </Tabs>
    </>
  );
}
