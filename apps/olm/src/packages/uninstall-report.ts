// An uninstall in words: what holds it up, what goes and what stays.
import { keyOf, type ObjectRef } from '@ballast/framework';
import { CustomResourceDefinition, Deployment } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { isPaused } from '../model/pause.ts';
import { countOf, listOf } from '../model/text.ts';
import type { UninstallEntry } from './contract.ts';
import { type CrdObjects, operatorFinalizersOf } from './uninstall-objects.ts';
import { isLeaving, isStaying, type Operator } from './uninstall-operators.ts';
import type { Kept, UninstallPlan } from './uninstall-plan.ts';

export interface Obstacle {
  type: 'pause' | 'dependants' | 'finalizers';
  /** The cause, and how to remove it. */
  message: string;
}

/** Who reads the words. A status is read by a whole namespace, so it names nothing outside that. */
export interface Audience {
  namespace: string;
  seesAll: boolean;
}

export function obstaclesTo(plan: UninstallPlan, crds: readonly CrdObjects[], audience: Audience): Obstacle[] {
  const { subscription, goes, dependants } = plan;
  const [root] = goes;
  if (!root) return [];
  const obstacles: Obstacle[] = [];
  if (subscription && isPaused(subscription) && root.csvs.some(isStaying))
    obstacles.push({ type: 'pause', message: `${root.name} is paused. Set spec.paused to false.` });
  if (dependants.length > 0) {
    const message = `${root.name} is required by ${namesOf(dependants, audience)}, for which OLM would install it again. Uninstall that first.`;
    obstacles.push({ type: 'dependants', message });
  }
  const held = crds.filter((crd) => crd.held.length > 0).map((crd) => describeHeld(crd, audience));
  if (held.length > 0) {
    const message = `${held.join(' ')} Without the operator, deleting such an object or its namespace hangs. Delete them while it runs.`;
    obstacles.push({ type: 'finalizers', message });
  }
  return obstacles;
}

/** Says which objects could not be checked, if any. */
export function describeUnread(crds: readonly CrdObjects[]): string | undefined {
  const names = crds.filter(({ objects }) => !objects).map(({ name }) => name);
  if (names.length === 0) return undefined;
  return `The objects of ${listOf(names)} cannot be listed, and may have finalizers, or owners that go.`;
}

function describeHeld({ name, held }: CrdObjects, audience: Audience): string {
  const visible = held.filter(({ metadata }) => isVisible(metadata, audience));
  const names = visible.map(
    (object) => `${nameOf(object.metadata, audience)} (${listOf(operatorFinalizersOf(object))})`,
  );
  const hidden = held.length - visible.length;
  const rest = hidden > 0 ? [`${countOf(hidden, 'object')} outside this namespace`] : [];
  return `Finalizers remain on ${name}: ${[listOf(names), ...rest].filter(Boolean).join(', and ')}.`;
}

const isVisible = ({ namespace }: ObjectRef, audience: Audience): boolean =>
  audience.seesAll || namespace === audience.namespace;

const nameOf = (ref: ObjectRef, { namespace }: Audience): string =>
  ref.namespace === namespace ? ref.name : keyOf(ref);

const csvNameOf = ({ csvs, name }: Operator): string => csvs.at(-1)?.metadata.name ?? name;

function namesOf(operators: readonly Operator[], audience: Audience): string {
  const visible = operators.filter((one) => isVisible(one, audience));
  const hidden = operators.length - visible.length;
  return listOf([
    ...(hidden > 0 ? [`${countOf(hidden, 'operator')} outside this namespace`] : []),
    ...visible.map((one) => nameOf({ namespace: one.namespace, name: csvNameOf(one) }, audience)),
  ]);
}

/** The objects that go. What OLM made for a CSV goes with it. */
export function whatGoes({ subscription, goes }: UninstallPlan): UninstallEntry[] {
  const entries = goes.flatMap((operator, index) =>
    entriesOf(operator, index > 0 ? 'it came as a dependency, and nothing else needs it' : undefined),
  );
  return subscription && goes.length === 0 ? [{ kind: subscription.kind, name: subscription.metadata.name }] : entries;
}

export function whatMayGo(undecided: readonly Kept[], audience: Audience): UninstallEntry[] {
  return undecided.flatMap(({ operator, cause, by = [] }) => {
    const names = namesOf(by, audience);
    const condition = cause === 'needed' ? `${names} stays` : `what is yet to be installed for ${names} requires it`;
    const reason = `it came as a dependency, and OLM keeps it only if ${condition}`;
    return entriesOf(operator, reason).map((entry) => ({ ...entry, isUndecided: true }));
  });
}

function entriesOf({ subscriptions, csvs }: Operator, reason: string | undefined): UninstallEntry[] {
  const deployments = csvs.flatMap(({ spec }) => spec.install.spec?.deployments ?? []);
  return [
    ...subscriptions.map(({ kind, metadata: { name } }) => ({ kind, name })),
    ...csvs.map(({ kind, metadata: { name } }) => ({ kind, name, reason })),
    ...[...new Set(deployments.map(({ name }) => name))].map((name) => ({ kind: Deployment.kind, name })),
  ];
}

export function whatStays(plan: UninstallPlan, crds: readonly CrdObjects[], audience: Audience): UninstallEntry[] {
  const definitions = crds
    .filter(({ isOwned }) => isOwned)
    .map(({ name, objects }) => ({
      kind: CustomResourceDefinition.kind,
      name,
      reason: `with ${objects ? countOf(objects.length, 'object') : 'its objects'}`,
    }));
  const operators = plan.kept
    .filter(({ operator }) => operator.csvs.length > 0 && !isLeaving(operator))
    .map((kept) => ({
      kind: ClusterServiceVersion.kind,
      name: csvNameOf(kept.operator),
      reason: reasonFor(kept, plan, audience),
    }));
  return [...definitions, ...operators];
}

function reasonFor({ operator, cause, by = [] }: Kept, { subscription }: UninstallPlan, audience: Audience): string {
  const others = operator.subscriptions.filter(({ metadata }) => metadata.uid !== subscription?.metadata.uid);
  const names = listOf(others.map(({ metadata }) => metadata.name));
  return {
    followed: `Subscription ${names} follows it`,
    unresolved: `Subscription ${subscription?.metadata.name ?? ''} never resolved, so it neither installed nor adopted it. Once that has gone, \`olm uninstall ${csvNameOf(operator)}\` removes it`,
    unproven: `it came as a dependency and nothing needs it, but nothing shows that it came for this operator. \`olm uninstall ${operator.name}\` removes it`,
    adopted: `someone other than OLM has written Subscription ${names}`,
    unsubscribed: 'it has no Subscription that shows how it came',
    needed: `it is required by ${namesOf(by, audience)}`,
    maybeNeeded: `it may be required by what is yet to be installed for ${namesOf(by, audience)}`,
    noPolicy: `only deletionPolicy: Uninstall takes dependencies along. \`olm uninstall ${operator.name}\` removes it`,
  }[cause];
}

export function describeEntry({ kind, name, reason }: UninstallEntry): string {
  return `${kind} ${name}${reason ? `: ${reason}` : ''}`;
}
