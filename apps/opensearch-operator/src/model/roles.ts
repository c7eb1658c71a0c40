import type { NodePool } from '../api/cluster-spec.ts';
import { settingsOf } from './spec.ts';
import { majorOf } from './versions.ts';

interface HasRoles {
  roles: readonly string[];
}

const MANAGER = ['cluster_manager', 'master'];
/** These hold only searchable snapshots, warm indices or search replicas. */
const CACHING = ['search', 'warm'];
/** Elasticsearch's data tiers. OpenSearch accepts the names, and puts no shard on a node that has only these. */
export const ELASTICSEARCH_TIERS = ['data_frozen', 'data_cold', 'data_warm', 'data_content', 'data_hot'];
const OTHERS = ['data', 'ingest', 'ml', 'remote_cluster_client', 'transform'];
export const KNOWN_ROLES = [...MANAGER, ...CACHING, ...ELASTICSEARCH_TIERS, ...OTHERS];
/** The coldest first, which is the order of an upgrade. A data node that names none is taken to be just below hot. */
const TIERS = ['frozen', 'cold', 'warm', 'unnamed', 'hot'];

export const isManagerPool = ({ roles }: HasRoles): boolean => roles.some((role) => MANAGER.includes(role));
export const isDataPool = ({ roles }: HasRoles): boolean => roles.includes('data');
export const holdsShards = (pool: HasRoles): boolean =>
  isDataPool(pool) || pool.roles.some((role) => CACHING.includes(role));

/** Higher is hotter, by a node attribute such as `node.attr.temp: warm`. It is -1 for a pool that holds no shards. */
export function tierOf(pool: HasRoles & Pick<NodePool, 'additionalConfig' | 'env'>): number {
  if (!isDataPool(pool)) return holdsShards(pool) ? 0 : -1;
  const attributes = settingsOf(pool).filter(({ name }) => name.startsWith('node.attr.'));
  const tiers = attributes.map(({ value = '' }) => TIERS.indexOf(value.toLowerCase()));
  return tiers.find((tier) => tier >= 0) ?? TIERS.indexOf('unnamed');
}

/** What this version of OpenSearch calls the manager role. */
export function managerRole(version: string): string {
  return majorOf(version) < 2 ? 'master' : 'cluster_manager';
}

/** Roles by the names that this version knows, in a fixed order. */
export function rolesFor(roles: readonly string[], version: string): string[] {
  const renamed = (role: string): string =>
    MANAGER.includes(role) ? managerRole(version) : role === 'warm' && majorOf(version) === 2 ? 'search' : role;
  return [...new Set(roles.filter((role) => KNOWN_ROLES.includes(role)).map(renamed))].sort();
}
