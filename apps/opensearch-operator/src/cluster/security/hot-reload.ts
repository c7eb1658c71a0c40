// Verifies that each node has reloaded its renewed certificates, and has one restarted if it has not.
import { timestamp } from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';
import { isReachable } from '../../client/client.ts';
import type { ClusterContext, ConditionReason } from '../../context/cluster-context.ts';
import { nameOf } from '../../model/names.ts';
import { type Certificates, checkPods, type PodCheck } from './certificates.ts';

const STAMP = 'ballast.dev/certificates';
/** A node that has not reloaded by then is restarted. */
const RELOAD_TIMEOUT_MS = 5 * 60_000;
const CHECK_MS = 2000;

interface Reload {
  /** The pods that must restart, since they were seen to serve old certificates. */
  stale: string[];
  /** Each `POD:PORT` whose certificate still cannot be seen. */
  unverified: string[];
  waits: ConditionReason[];
}

export async function verifyReload(context: ClusterContext, certificates: Certificates): Promise<Reload> {
  const { resource, live } = context;
  const { stamp, restartChecksum } = certificates;
  const waits = waitsOf(certificates);
  const known = resource.status?.certificates;
  if (!stamp || (known?.stamp === stamp && known.served)) return { stale: [], unverified: [], waits };
  const since = known?.stamp === stamp ? known.since : timestamp();
  // There is nothing to verify before any pod exists, or without hot reload, where a new template restarts the pods.
  const needsProof = live.pods.length > 0 && !restartChecksum;
  const checks = needsProof ? await checkBothSides(certificates, context) : [];
  const [stale, unreachable] = [checks.flatMap((one) => one.stale), checks.flatMap((one) => one.unreachable)];
  // The kubelet refreshes a pod's Secrets when the pod changes, and otherwise only about once a minute.
  for (const { metadata } of needsProof ? live.pods.filter(isReachable) : []) {
    if (metadata.annotations?.[STAMP] !== stamp)
      await context.client.patch(Pod, metadata, { metadata: { annotations: { [STAMP]: stamp } } });
  }
  const served = stale.length + unreachable.length === 0;
  const isLate = Date.now() - Date.parse(since) > RELOAD_TIMEOUT_MS;
  context.status.set({ certificates: { stamp, since, served } });
  if (!served && !isLate) context.requeueAfter(CHECK_MS);
  const isOverdue = ({ metadata }: Pod): boolean =>
    isLate && stale.includes(metadata.name) && (metadata.creationTimestamp ?? '') < since;
  return { waits, unverified: isLate ? unreachable : [], stale: live.pods.filter(isOverdue).map(nameOf) };
}

function waitsOf({ isChangingAuthority, unreachable }: Certificates): ConditionReason[] {
  const closed = unreachable[0]
    ? `. The operator must reach ${unreachable.join(', ')} to see that; check any NetworkPolicy`
    : '';
  const message = `The nodes trust the old CA and the new, until each serves a certificate from the new${closed}`;
  return isChangingAuthority ? [{ reason: 'ChangingAuthority', message }] : [];
}

async function checkBothSides(
  { served: { transport, http }, admin }: Certificates,
  context: ClusterContext,
): Promise<PodCheck[]> {
  const [peer] = Object.values(transport?.leaves ?? {});
  if (!peer || !admin) return [];
  return Promise.all([
    checkPods('transport', transport?.leaves, peer, context),
    ...(http ? [checkPods('http', http.leaves, admin, context)] : []),
  ]);
}
