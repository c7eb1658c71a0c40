// A node that is pointed away from its data starts empty, and writes to a disk that goes with its pod.
import { isRecord } from '@ballast/framework';
import type { PodSpec } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import type { ClusterContext } from '../../context/cluster-context.ts';
import { containerOf, setOf, variableOf } from '../../model/live.ts';
import { DATA_VOLUME } from '../../model/names.ts';
import { homeOf, imageOf } from '../../model/spec.ts';
import { CONFIG_FILE, configFor } from '../render/config.ts';

const SETTING = 'path.data';

function pathIn(file: string | undefined): string | undefined {
  const [settings] = file?.includes(SETTING) ? parseDocuments(file, CONFIG_FILE) : [];
  return isRecord(settings) && SETTING in settings ? String(settings[SETTING]) : undefined;
}

/** The `path.data` that a pool runs with. It is `null`, for unknown, while the pool's ConfigMap is missing. */
async function runningPath(
  pod: PodSpec | undefined,
  { configMap }: ClusterContext,
): Promise<string | undefined | null> {
  const name = pod?.volumes?.find((volume) => volume.name === 'config')?.configMap?.name;
  const found = name ? await configMap(name) : undefined;
  return variableOf(pod, SETTING) ?? (name && !found ? null : pathIn(found?.data?.[CONFIG_FILE]));
}

/** The edits that would move the data folder of a pool that runs. */
export async function dataPathChanges(context: ClusterContext): Promise<string[]> {
  const { cluster, live } = context;
  const changes = new Set<string>();
  for (const [index, pool] of cluster.nodePools.entries()) {
    const pod = setOf(live, pool.component)?.spec?.template.spec;
    const { image, volumeMounts = [] } = containerOf(pod) ?? {};
    const mounted = volumeMounts.find(({ name }) => name === DATA_VOLUME)?.mountPath;
    if (!mounted) continue;
    const standard = `${homeOf(cluster)}/data`;
    // A new image may have its home elsewhere, so the two may change together.
    if (mounted !== standard && image === imageOf(cluster))
      changes.add(`spec.general.opensearchHome: the nodes have their data in ${mounted}; set it back`);
    const running = await runningPath(pod, context);
    const wanted = pool.env?.findLast(({ name }) => name === SETTING)?.value ?? pathIn(configFor(cluster, pool).text);
    if (running !== null && running !== wanted && (running ?? mounted) !== (wanted ?? standard))
      changes.add(
        `spec.nodePools[${index}]: its data is in ${running ?? mounted}; set ${SETTING} back, or add a new pool and remove this one`,
      );
  }
  return [...changes];
}
