import type { Capabilities } from '../model/capabilities.ts';
import type { Offer } from '../catalog/content/model.ts';
import type { Requirement } from '../model/requirement.ts';
import type { Outsider, Source, Wish } from './request.ts';

/** Why something cannot be, and what would help. Both are whole sentences. */
export interface Obstacle {
  reason: string;
  remedy: string;
}

/** An operator that may be part of the answer. */
export interface Candidate {
  operator: Capabilities;
  /** For what is not installed yet. */
  offer?: Offer & { source: Source };
  outsider?: Outsider;
  /** The catalog that its dependencies come from first. */
  home?: Source;
  /** What no two operators may share: a package, and each API. */
  claims: readonly string[];
  /** What rules it out, whatever else is chosen. */
  obstacle?: Obstacle;
}

/** A catalog that cannot be read, and whose options would come before those from the index `from` on. */
export interface Doubt {
  catalog: string;
  from: number;
}

/** Something that one of `options` must be chosen for. They are in order of preference. */
export interface Goal {
  options: readonly Candidate[];
  /** It is either a Subscription's, a requirement of `owner`, or an installed operator that must stay. */
  wish?: Wish;
  owner?: Candidate;
  requirement?: Requirement;
  /** Why there are no options. */
  obstacle?: Obstacle;
  doubt?: Doubt;
}

/** No API has a name like this. */
export function packageClaim(packageName: string): string {
  return `package ${packageName}`;
}

export function nameOf({ operator, outsider }: Candidate): string {
  return outsider ? `${operator.name} in namespace ${outsider.namespace}` : operator.name;
}
