import type { CatalogStore } from '../../catalog/sources/store.ts';
import type { ApiClaims } from './api-claims.ts';
import type { ClusterVersion } from './cluster-version.ts';
import type { GrantKeyStore } from './grant-key.ts';
import type { Counters } from './metrics.ts';
import type { Resolutions } from './resolutions.ts';
import type { RunningPlans } from './running-plans.ts';

export interface OlmOptions {
  /** OLM's own image, if it runs in a cluster. */
  olmImage?: string;
  /** The port of the PackageManifest API. Default: it is not served. */
  packagePort?: number;
  /** How long that API goes on answering after OLM is told to stop. Default: not at all. */
  drainMs?: number;
  /** How long an uninstall waits for another Subscription to take over. Default: 10 seconds. */
  renameGraceMs?: number;
}

/** What OLM's controllers share. */
export interface OlmServices extends OlmOptions {
  store: CatalogStore;
  version: ClusterVersion;
  counters: Counters;
  grantKeys: GrantKeyStore;
  resolutions: Resolutions;
  apiClaims: ApiClaims;
  runningPlans: RunningPlans;
}
