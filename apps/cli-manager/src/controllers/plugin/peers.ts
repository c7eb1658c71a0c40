// Archives are on the replicas' own disks. A new replica copies them from the others, which takes no registry and no login.
import { allow, hasStatus, isPodReady, messageOf, type Right } from '@ballast/framework';
import { HttpClient } from '@ballast/framework/http';
import { Pod } from '@ballast/framework/kinds';
import { DOWNLOAD_PATH, MAX_REDIRECTS, NO_WAIT, OPERAND_PODS, OPERAND_PORT } from '../../api/names.ts';
import type { PublishedArchive } from '../../api/plugin.ts';
import { BuildError } from '../../decisions/plugin/build-error.ts';
import type { BuildContext } from './build.ts';

export const LIST_PEERS: Right = allow(Pod, ['list']);

const IDLE_TIMEOUT_MS = 10_000;
/** A replica answers so when it lacks the archive. */
const NOT_HELD = [404, 503];

/**
 * Copies those of a Plugin's archives that this replica lacks and another has. If one is still missing and a ready
 * replica may yet have it, this returns why that replica could not be asked.
 */
export async function copyFromPeers(
  name: string,
  wanted: readonly PublishedArchive[],
  context: BuildContext,
): Promise<string | undefined> {
  const { client, archives, namespace } = context;
  const missing = (): PublishedArchive[] => wanted.filter(({ sha256 }) => !archives.has(sha256));
  const copyMissing = async (pod: Pod): Promise<void> => {
    for (const archive of missing()) await copy(name, archive, pod, context);
  };
  let failure: string | undefined;
  try {
    const pods = await client.list(Pod, { namespace, ...OPERAND_PODS });
    // One that is stopping, or has restarted, may have them too. But only a ready one is worth waiting for.
    const readyFirst = pods.toSorted((a, b) => Number(isPodReady(b)) - Number(isPodReady(a)));
    for (const pod of readyFirst.filter(({ status }) => status?.podIP)) {
      await copyMissing(pod).catch((error: unknown) => {
        if (isPodReady(pod)) failure = `Pod ${pod.metadata.name}: ${messageOf(error)}`;
      });
    }
  } catch (error) {
    // A server that is started by hand may have no right to pods, and then has no peers either.
    if (!hasStatus(error, 403)) failure = messageOf(error);
  }
  return missing().length > 0 ? failure : undefined;
}

async function copy(name: string, archive: PublishedArchive, pod: Pod, context: BuildContext): Promise<void> {
  const { archives, signal } = context;
  const { sha256, platform } = archive;
  const query = new URLSearchParams({ name, platform: platform.replace('/', '_'), sha256 });
  // With its redirects used up, a replica that lacks the archive says so.
  query.set('retry', String(MAX_REDIRECTS));
  const reply = await new HttpClient().send({
    host: pod.status?.podIP ?? '',
    port: pod.spec?.containers.find((one) => one.name === 'cli-manager')?.ports?.[0]?.containerPort ?? OPERAND_PORT,
    path: `${DOWNLOAD_PATH}?${query.toString()}`,
    headers: { prefer: NO_WAIT },
    silenceMs: IDLE_TIMEOUT_MS,
    signal,
  });
  try {
    const { statusCode = 0 } = reply;
    if (statusCode === 200) await archives.store(name, reply, signal, archive);
    else if (!NOT_HELD.includes(statusCode)) throw new Error(`it answered with HTTP ${statusCode}`);
  } catch (error) {
    // A copy with the wrong checksum counts as none. Waiting for that replica would keep this one unready for good.
    if (!(error instanceof BuildError)) throw error;
  } finally {
    reply.destroy();
  }
}
