// A step of a hand-made plan may name no CSV. Nothing could then prove that an existing object is its own, so it may
// only create one.
import { jsonEqual } from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { Subscription } from '@ballast/olm-api';
import type { ResolvedObject } from '../../bundle/normalise.ts';
import { describe, failingPlanOnRefusal, planFailure } from '../../bundle/plan-failure.ts';
import { contentOf } from '../../bundle/sharing.ts';
import { withoutMarks } from '../../model/crd-marks.ts';
import type { PlanContext } from './check.ts';
import { creatorOf } from './crd-rules.ts';
import { writerOf } from './execute.ts';
import { dryRunCreate, type Outcome } from './write.ts';

/** Creates the object. It throws a `TerminalError` if that exists with other content. */
export function writeOwnerless(
  { kind, object }: ResolvedObject,
  context: PlanContext,
  { dryRun }: { dryRun: boolean },
): Promise<Outcome> {
  const isCrd = kind.kind === CustomResourceDefinition.kind;
  const client = writerOf(object, context, isCrd ? creatorOf(object, context.cache) : 'account');
  return failingPlanOnRefusal(object, async () => {
    const live = await context.client.get(kind, object.metadata);
    if (!live) {
      const labels = { ...object.metadata.labels, 'olm.managed': 'true' };
      const annotations = withoutMarks(object.metadata.annotations);
      const draft = { ...object, metadata: { ...object.metadata, labels, annotations } };
      await (dryRun ? dryRunCreate({ kind, object: draft }, client) : client.create(kind, draft));
      return 'Created';
    }
    if (kind.kind === Subscription.kind) return 'Present';
    // The API server adds its defaults to the dry run, so they do not count as a difference.
    const merged = await client.patch(kind, object.metadata, contentOf(object), { dryRun: true });
    if (jsonEqual(contentOf(merged), contentOf(live))) return 'Present';
    throw planFailure(
      `${describe(object)} exists with other content. Delete it, or name its CSV in the step's "resolving".`,
    );
  });
}
