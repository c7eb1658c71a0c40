// What users ask of a recovery, and what status records of it.
import { type KubeObject, z } from '@ballast/framework';

/** The requests of `status.lostNodes` that the user makes, comma-separated. */
export const REPLACE_NODES = 'ballast.dev/replace-nodes';
/** The request of `status.quorumRecovery`. With it the user says that the lost volumes are gone for good. */
export const RECOVER_QUORUM = 'ballast.dev/recover-quorum';

const request = z.string().describe('What to annotate the resource with. It is random, and good for this outage only.');
const lostVolume = z.object({ pod: z.string(), uid: z.string().describe("The claim's, or without one the pod's.") });
const lostNode = lostVolume.extend({ claim: z.string().optional(), machine: z.string(), since: z.string(), request });

const quorumRecovery = z.object({
  phase: z
    .enum(['Offered', 'Stopping', 'Inspecting', 'Detaching', 'Bootstrapping', 'Starting', 'Electing', 'Done'])
    .describe(
      'The nodes stop, and the freshest manager is found. The others are detached, and it is bootstrapped. Then the lost claims are deleted, and the nodes start.',
    ),
  request,
  resourceUID: z.string().describe('A record that was restored into another resource is void.'),
  lost: z.array(lostVolume).describe('The volumes that are given up.'),
  chosen: z.string().describe('The surviving manager with the freshest state.').optional(),
  cancelled: z.string().describe('Why the last attempt stopped.').optional(),
  formerUUID: z.string(),
  newUUID: z.string().optional(),
});

const leftoverClaim = z.object({
  name: z.string(),
  drained: z.boolean().describe('Whether this resource drained its node. The policy deletes no other claim.'),
});

export const recoveryStatus = {
  lostNodes: z.array(lostNode).describe('The nodes whose data is on a machine that has been away for long.'),
  quorumRecovery: quorumRecovery.describe('The way out of a lost quorum, and how far it has come.'),
  leftoverClaims: z.array(leftoverClaim).describe('The data claims that no pool uses.'),
};

const retention = z.enum(['Retain', 'Delete']);
export const claimRetentionPolicy = z
  .object({
    whenScaled: retention.describe(
      'Delete removes the claims of nodes that were drained and removed, once no node is away and health is not red. Default: Retain.',
    ),
    whenDeleted: retention.describe('No effect: the claims outlive the resource.'),
  })
  .partial();

export type LostNode = z.output<typeof lostNode>;
export type QuorumRecovery = z.output<typeof quorumRecovery>;
export type LeftoverClaim = z.output<typeof leftoverClaim>;

export const requestsIn = ({ metadata }: KubeObject, annotation: string): string[] =>
  metadata.annotations?.[annotation]?.split(/[\s,]+/) ?? [];

interface HasUuid {
  status?: { clusterUUID?: string; quorumRecovery?: QuorumRecovery };
}

/** A recorded cluster UUID as it reads today. Recovering a quorum gives the same data a new one. */
export function currentUuid(uuid: string | undefined, { status }: HasUuid): string | undefined {
  const { formerUUID, newUUID } = status?.quorumRecovery ?? {};
  return uuid === formerUUID ? (newUUID ?? uuid) : uuid;
}
