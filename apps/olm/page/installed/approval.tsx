import { Alert, Button, Stack } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { type OperatorDetails, previewSchema } from '../../src/packages/contract.ts';
import { Submit } from '../components/dialog.tsx';
import { Hint, Section } from '../components/layout.tsx';
import { isCurrent, PreviewView } from '../components/preview.tsx';
import { Loaded, Notice } from '../components/states.tsx';
import { useAccess } from '../data/access.ts';
import { pathOf, useGet, write } from '../data/api.ts';
import { olmNeed } from './needs.ts';

interface PlanProps {
  operator: OperatorDetails;
  plan: NonNullable<OperatorDetails['plan']>;
  onApproved: () => void;
}

/** The page is live. A plan that takes the place of the one being read is not put under the same button. */
export function Approval({ operator }: { operator: OperatorDetails }): ReactNode {
  const { plan } = operator;
  const [seen, see] = useState<{ uid: string; isApproved?: boolean }>();
  if (!plan || operator.isDeleting) return null;
  const show = (isApproved: boolean): void => {
    see({ uid: plan.uid, isApproved });
    document.querySelector('h1')?.focus();
  };
  const isOther = seen?.uid !== plan.uid;
  if (isOther && (!seen || seen.isApproved)) see({ uid: plan.uid });
  else if (isOther)
    return (
      <Alert color="orange" title="Another plan awaits approval now">
        <Stack gap="xs" align="flex-start">
          The one that this page showed is no longer waiting.
          <Button size="xs" variant="default" onClick={() => show(false)}>
            Show the new plan
          </Button>
        </Stack>
      </Alert>
    );
  return <Plan key={plan.uid} operator={operator} plan={plan} onApproved={() => show(true)} />;
}

function Plan({ operator, plan, onApproved }: PlanProps): ReactNode {
  const { namespace, package: name, version } = operator;
  const { uid } = plan;
  const preview = useGet(previewSchema, pathOf(['packages', name, 'preview'], { namespace, plan: plan.name, uid }));
  const { isAllowed, refusal } = useAccess([olmNeed('patch', 'installplans', namespace, plan.name)]);
  const subject = plan.isRollback ? 'A rollback' : version ? 'An upgrade' : 'Its installation';
  const path = pathOf(['plans', namespace, plan.name, 'approval']);
  return (
    <Section title={`${subject} awaits approval`}>
      <Notice title="OLM's checks found" text={plan.findings} />
      <Loaded result={preview}>{(data) => <PreviewView preview={data} of={name} />}</Loaded>
      <Submit
        label={plan.isRollback ? 'Roll back' : 'Approve'}
        isReady={isCurrent(preview) && isAllowed}
        run={() => write('POST', path, { uid, fingerprint: preview.data?.fingerprint })}
        onDone={onApproved}
        onFailure={preview.refetch}
      >
        {refusal && <Hint>{refusal} Approving takes that right, so ask an administrator.</Hint>}
      </Submit>
    </Section>
  );
}
