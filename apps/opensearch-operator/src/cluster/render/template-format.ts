// A new pod template restarts every pod, and upgrading the operator must restart none. So a workload keeps the format
// that it was stored in until its template would change anyway.
import { jsonHash, type KubeObject } from '@ballast/framework';
import { isOurs, type PodLike } from '../../model/live.ts';
import type { EffectiveSpec } from '../../model/spec.ts';

/** On a template. Format 1 has none. */
const FORMAT = 'ballast.dev/template-format';
/** On a workload that still runs format 1: the hash of that template. */
const FIRST_TEMPLATE = 'ballast.dev/format-1-template';

interface Workload {
  metadata: { annotations?: Record<string, string> };
  spec?: { template: PodLike };
}

export function formatAnnotation({ templateFormat }: EffectiveSpec): Record<string, string> {
  return templateFormat === 1 ? {} : { [FORMAT]: '2' };
}

export function hasCurrentFormat(pod: PodLike | undefined): boolean {
  return pod?.metadata?.annotations?.[FORMAT] !== undefined;
}

/**
 * Renders format 1 for as long as that gives the stored template. While one of `pods` has it, reverting an edit
 * restarts none.
 */
export function inStoredFormat<D extends Workload>(
  render: (cluster: EffectiveSpec) => D,
  cluster: EffectiveSpec,
  { workload, pods = [] }: { workload: (KubeObject & Workload) | undefined; pods?: readonly PodLike[] },
): D {
  const templates = [...(workload && isOurs(workload) ? [workload.spec?.template] : []), ...pods];
  if (templates.every(hasCurrentFormat)) return render(cluster);
  const first = render({ ...cluster, templateFormat: 1 });
  const hash = jsonHash(first.spec?.template).slice(0, 16);
  const hasMovedOn = templates.some(hasCurrentFormat);
  const stored = workload?.metadata.annotations?.[FIRST_TEMPLATE] ?? (hasMovedOn ? '' : hash);
  const draft = stored === hash ? first : render(cluster);
  const annotations = { ...draft.metadata.annotations, [FIRST_TEMPLATE]: stored };
  return { ...draft, metadata: { ...draft.metadata, annotations } };
}
