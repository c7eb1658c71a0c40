// Only the leader loads catalogs, and the Service picks any replica. So a replica without them forwards the request.
import type { IncomingMessage } from 'node:http';
import { hostname } from 'node:os';
import { isPodReady, messageOf, type TaskContext } from '@ballast/framework';
import { HttpClient } from '@ballast/framework/http';
import { Pod, Secret } from '@ballast/framework/kinds';
import { servingCertIn } from '../certificates/serving-cert.ts';
import {
  PACKAGE_PORT,
  PACKAGE_SECRET,
  PACKAGE_SERVICE,
  REPLICA_LABELS,
} from '../controllers/package-service/controller.ts';

const FORWARDED = 'x-olm-passed-on';
const IDLE_TIMEOUT_MS = 30_000;

/** Forwards a GET with OLM's own token, so authorize the caller first. Gives nothing if no replica can answer. */
export async function forwardToReplica(
  { url = '/', headers }: IncomingMessage,
  { cache, client, log }: TaskContext,
): Promise<IncomingMessage | undefined> {
  const keys = servingCertIn(cache.get(Secret, PACKAGE_SECRET), PACKAGE_SERVICE);
  if (!keys || headers[FORWARDED]) return undefined;
  const { name, namespace } = PACKAGE_SERVICE;
  const { authorization = '' } = await client.connection.credentials(false);
  const pods = await client.list(Pod, { namespace, selector: { matchLabels: REPLICA_LABELS } });
  // Anyone's pod could carry our labels. OLM's token is sent only to one that has our serving certificate.
  const replicas = new HttpClient({ tls: { ca: keys.previous + keys.ca, servername: `${name}.${namespace}.svc` } });
  for (const pod of pods.filter((one) => isPodReady(one) && one.metadata.name !== hostname())) {
    const reply = await replicas
      .send({
        host: pod.status?.podIP ?? '',
        port: PACKAGE_PORT,
        path: url,
        headers: { accept: headers.accept ?? '*/*', authorization, [FORWARDED]: '1' },
        silenceMs: IDLE_TIMEOUT_MS,
      })
      .catch((error: unknown) => {
        log.debug({ pod: pod.metadata.name, error: messageOf(error) }, 'Another replica cannot be asked');
      });
    if (reply && reply.statusCode !== 503) return reply;
    reply?.resume();
  }
  return undefined;
}
