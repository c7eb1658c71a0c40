import type { Capabilities } from '../model/capabilities.ts';
import type { AvailableBundle } from '../catalog/content/model.ts';
import type { Requirement } from '../model/requirement.ts';
import type { ForeignOperator, Source, SubscriptionRequest } from './request.ts';

/** Why something cannot be, and what would help. Both are whole sentences. */
export interface Obstacle {
  reason: string;
  remedy: string;
  /** Set if it is the bundle's `minKubeVersion`. */
  isKubeVersion?: boolean;
}

/** An operator that may be part of the answer. */
export interface Candidate {
  operator: Capabilities;
  /** For what is not installed yet. */
  available?: AvailableBundle & { source: Source };
  foreign?: ForeignOperator;
  /** The catalog that its dependencies come from first. */
  ownSource?: Source;
  /** What no two operators may share: a package, and each API. */
  uniqueKeys: readonly string[];
  /** What rules it out, whatever else is chosen. */
  obstacle?: Obstacle;
}

/** A catalog that cannot be read, and whose options would come before those from the index `from` on. */
export interface Uncertainty {
  catalog: string;
  from: number;
}

/** Something that one of `options` must be chosen for. They are in order of preference. */
export interface Goal {
  options: readonly Candidate[];
  /** It is either a Subscription's, a requirement of `owner`, or an installed operator that must stay. */
  subscription?: SubscriptionRequest;
  owner?: Candidate;
  requirement?: Requirement;
  /** Why there are no options. */
  obstacle?: Obstacle;
  uncertainty?: Uncertainty;
}

/** No API has a name like this. */
export function packageKey(packageName: string): string {
  return `package ${packageName}`;
}

export function nameOf({ operator, foreign }: Candidate): string {
  return foreign ? `${operator.name} in namespace ${foreign.namespace}` : operator.name;
}
