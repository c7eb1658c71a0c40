// Archives are on the replicas' own disks. A new replica copies them from the others, which takes no registry and no login.
import { allow, type Client, hasStatus, isPodReady, messageOf, type Right } from '@ballast/framework';
import { HttpClient } from '@ballast/framework/http';
import { Pod } from '@ballast/framework/kinds';
import { DOWNLOAD_PATH, OPERAND_PODS, OPERAND_PORT } from '../api/names.ts';
import type { PublishedArchive } from '../api/plugin.ts';
import type { Archives } from './build/archive.ts';
import { BuildError } from './build/build-error.ts';
import { MAX_HANDOVERS, NO_WAIT } from './http/download.ts';

interface Copier {
  client: Client;
  archives: Archives;
  /** The server's own. */
  namespace: string;
  signal: AbortSignal;
}

export const SIBLINGS_RIGHT: Right = allow(Pod, ['list']);

const SILENCE_MS = 10_000;
/** A replica answers so when it lacks the archive. */
const LACKING = [404, 503];

/**
 * Copies those of a Plugin's archives that this replica lacks and another has. If one is still missing and a ready
 * replica may yet have it, this returns why that replica could not be asked.
 */
export async function copyFromSiblings(
  name: string,
  wanted: readonly PublishedArchive[],
  copier: Copier,
): Promise<string | undefined> {
  const { client, archives, namespace } = copier;
  const missing = (): PublishedArchive[] => wanted.filter(({ sha256 }) => !archives.has(sha256));
  const copyMissing = async (pod: Pod): Promise<void> => {
    for (const archive of missing()) await copy(name, archive, pod, copier);
  };
  let obstacle: string | undefined;
  try {
    const pods = await client.list(Pod, { namespace, ...OPERAND_PODS });
    // One that is stopping, or has restarted, may have them too. But only a ready one is worth waiting for.
    const readyFirst = pods.toSorted((a, b) => Number(isPodReady(b)) - Number(isPodReady(a)));
    for (const pod of readyFirst.filter(({ status }) => status?.podIP)) {
      await copyMissing(pod).catch((error: unknown) => {
        if (isPodReady(pod)) obstacle = `Pod ${pod.metadata.name}: ${messageOf(error)}`;
      });
    }
  } catch (error) {
    // A server that is started by hand may have no right to pods, and then has no siblings either.
    if (!hasStatus(error, 403)) obstacle = messageOf(error);
  }
  return missing().length > 0 ? obstacle : undefined;
}

async function copy(
  name: string,
  archive: PublishedArchive,
  { spec, status }: Pod,
  { archives, signal }: Copier,
): Promise<void> {
  const { sha256, platform } = archive;
  // With its handovers used up, a replica that lacks the archive says so, and does not redirect.
  const query = new URLSearchParams({
    name,
    platform: platform.replace('/', '_'),
    sha256,
    retry: String(MAX_HANDOVERS),
  });
  const reply = await new HttpClient().send({
    host: status?.podIP ?? '',
    port: spec?.containers.find((one) => one.name === 'cli-manager')?.ports?.[0]?.containerPort ?? OPERAND_PORT,
    path: `${DOWNLOAD_PATH}?${query.toString()}`,
    headers: { prefer: NO_WAIT },
    silenceMs: SILENCE_MS,
    signal,
  });
  try {
    const { statusCode = 0 } = reply;
    if (statusCode === 200) await archives.receive(name, reply, archive, signal);
    else if (!LACKING.includes(statusCode)) throw new Error(`it answered with HTTP ${statusCode}`);
  } catch (error) {
    // A damaged copy is as good as none.
    if (!(error instanceof BuildError)) throw error;
  } finally {
    reply.destroy();
  }
}
