import type { Pod, PodSecurityContext, SecurityContext } from './kinds.ts';

/** Whether a pod is ready and not being deleted. */
export function isPodReady({ metadata, status }: Pod): boolean {
  const ready = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True');
  return ready === true && metadata.deletionTimestamp === undefined;
}

/** Pod settings that the `restricted` Pod Security level asks for. */
export const RESTRICTED_POD: PodSecurityContext = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };

/** Container settings for the `restricted` Pod Security level, with a read-only root file system. */
export const RESTRICTED_CONTAINER: SecurityContext = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'] },
};
