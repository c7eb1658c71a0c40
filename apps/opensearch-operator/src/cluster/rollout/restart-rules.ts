// The restart rules. A pod that is in the cluster is restarted only if no rule objects. To add one, add an entry here,
// a row in restart-rules.test.ts, and a row in docs/opensearch/rules.md. Its key is public: status shows it, and the
// annotation `ballast.dev/skip-restart-rules` turns it off. These do not guard pods outside the cluster
// (absent-rules.ts) or scale-downs (removal.ts). Rules that also act, such as draining, are in restart.ts.
import type { Ledger } from '../../api/cluster.ts';
import { allocationMode } from './allocation-settings.ts';
import { describeWait, memberOf, needsRestart, type NodeFacts, type Observed, type Rule } from './facts.ts';
import type { Placement } from './placement.ts';
import { otherManagers } from './voting.ts';

export interface WaveFacts extends Observed {
  /** The other nodes that are down or stopping, and then those that are to restart with this one. */
  alsoDown: readonly NodeFacts[];
  placement: Placement;
}

const SNAPSHOT_MS = 2 * 3_600_000;

export const isOrWillBeManager = (node: NodeFacts, facts: Observed): boolean =>
  node.isManager || memberOf(node, facts)?.isManager === true;

const isInWave = ({ name }: NodeFacts, { wave }: Ledger): boolean =>
  wave?.pods.some(({ node }) => node === name) ?? false;

const SAFETY_RULES: Record<string, Rule<NodeFacts, WaveFacts>> = {
  // The change budget. Within it, two kinds of node are still waited for: one of the last wave, whose replicas cannot
  // recover while allocation is limited, and one that may be in another zone.
  OneAtATime(node, { alsoDown, budget, ledger, cluster: { zones, members } }) {
    const isReturning = (other: NodeFacts): boolean => isInWave(other, ledger) && !needsRestart(other);
    const isInSameZone = ({ name }: NodeFacts): boolean =>
      !zones?.size || (zones.get(name) === zones.get(node.name) && members.some((member) => member.name === name));
    const awaited = alsoDown.find((other) => alsoDown.length >= budget || isReturning(other) || !isInSameZone(other));
    return awaited && describeWait(awaited);
  },
  // A deleted pod whose replacement the API server refuses would stay down.
  SuccessorAdmitted: ({ refusal }) => refusal && `its next pod would be refused: ${refusal}`,
  // The replacement would stay down for as long as the cordon lasts.
  SomewhereToGo: ({ isStranded }) =>
    isStranded && 'its machine is cordoned, and it could start on no other. Drain or uncordon that machine',
  // A primary is missing, and may be recovering from this very node.
  NotRed: (_, { cluster }) => cluster.health === 'red' && 'health is red. See _cluster/allocation/explain',
  // A restart aborts the recoveries that are restoring the replicas.
  ShardsSettled(node, { cluster, ledger }) {
    if (cluster.health === 'green') return false;
    const mode = allocationMode(cluster.settings);
    if (mode !== 'all' && ledger.limit?.node !== node.name && !(ledger.limit && isInWave(node, ledger)))
      return ledger.limit
        ? 'shards are recovering'
        : `replicas are missing, and cluster.routing.allocation.enable is ${mode}. Remove that setting`;
    return cluster.isBusy && 'shards are recovering';
  },
  // Stopping the only started copy makes its shard unavailable. A replica that can never be placed is not waited for,
  // but such a node goes alone.
  LastCopy({ name }, { cluster: { unplaceable }, alsoDown, placement }) {
    const down = new Set([name]);
    const isAwaited = (shard: string): boolean => placement.hasReplica(shard) && !unplaceable.has(shard);
    const last = placement
      .on(name)
      .find(({ shard, node }) => node === name && isAwaited(shard) && !placement.survives(shard, down));
    if (last)
      return `it has the only started copy of shard ${last.shard}. See _cluster/allocation/explain for its replica`;
    const [other] = alsoDown;
    const shard = other && placement.lostWith([name, ...alsoDown.map((one) => one.name)]);
    return shard && `shard ${shard} would have no started copy; ${describeWait(other)}`;
  },
  // A snapshot fails for each shard whose node stops. One that hangs is not waited for without end.
  SnapshotsDone({ tier }, { snapshots = [], now }) {
    const running = snapshots.find(({ since }) => now - since < SNAPSHOT_MS);
    return tier >= 0 && running && `snapshot ${running.name} is being taken`;
  },
  // Without a majority of the voters no manager is elected, and every write fails.
  Quorum(node, facts) {
    const { voters, members } = facts.cluster;
    const { id = '', isManager } = memberOf(node, facts) ?? {};
    const others = members.filter((member) => member.isManager && member.id !== id);
    const expected = otherManagers(node, facts);
    const staying = others.filter(({ name }) => !facts.alsoDown.some((other) => other.name === name));
    const isMajority = staying.filter((member) => voters.includes(member.id)).length * 2 > voters.length;
    const why = 'the other voters would be no majority';
    if (isManager && facts.alsoDown.length > 0) {
      // As one manager leaves, OpenSearch may give its vote to another that is stopping. So those without one count too.
      const managers = new Set([node, ...others, ...expected].map(({ name }) => name));
      return (!isMajority || staying.length * 2 <= managers.size) && why;
    }
    // With one or two managers no quorum survives a restart, so there is nothing to wait for.
    return Math.max(others.length, expected.length) >= 2 && voters.includes(id) && !isMajority && why;
  },
};

export const ORDER_RULES: Record<string, Rule> = {
  // Shards move from hot to cold, and never to an older version. Hot nodes that upgraded first could not hand any on.
  ColdTiersFirst(node, facts) {
    const colder = facts.nodes.find(
      (other) => other.tier >= 0 && other.tier < node.tier && needsRestart(other) && !isOrWillBeManager(other, facts),
    );
    return facts.isUpgrade && colder && `${colder.name} is in a colder tier, and goes first`;
  },
  // A node may be unable to join a manager of a newer version.
  ManagersLast(node, facts) {
    const other = facts.nodes.find((one) => needsRestart(one) && !isOrWillBeManager(one, facts));
    return isOrWillBeManager(node, facts) && other && `${other.name} is no manager, and goes first`;
  },
  // Each restart of the elected manager costs an election. It waits for every other node, not only for managers: one
  // that is to become a manager may be the successor that it needs.
  ElectedLast(node, facts) {
    const other = facts.nodes.find((one) => one !== node && needsRestart(one));
    return memberOf(node, facts)?.isElected && other && `it is the elected manager, so ${other.name} goes first`;
  },
};

export const RESTART_RULES: Record<string, Rule<NodeFacts, WaveFacts>> = { ...SAFETY_RULES, ...ORDER_RULES };
