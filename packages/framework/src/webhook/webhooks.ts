import { crdNameOf } from '../core/schema/resource.ts';
import type { Task } from '../operator/operator.ts';
import type { Webhooks, WebhookServerOptions } from '../operator/webhooks.ts';
import { followFolder } from '../pki/certificate-folder.ts';
import type { Certificate } from '../pki/certificates.ts';
import { pause, untilAborted } from '../process/wait.ts';
import type { AdmissionWebhook } from './admission.ts';
import { type Conversion, conversionRoute } from './conversion.ts';
import type { Route } from './route.ts';
import { SelfMadeCertificate } from './self-made.ts';
import { WebhookServer } from './server.ts';

/**
 * Joins validators, mutators and conversions, for `defineOperator`. It throws if two would have the same path.
 *
 * Every replica serves them, before its caches are full. An operator with a conversion is ready from then on, since a
 * Service sends nothing to an unready pod. In a pod the server goes on for 5 s after SIGTERM. A mounted certificate is
 * read again each second, and the last good one is served.
 */
export function defineWebhooks(webhooks: readonly (AdmissionWebhook | Conversion)[]): Webhooks {
  const admissions = webhooks.filter((webhook) => 'spec' in webhook);
  const conversions = webhooks.filter((webhook) => 'stored' in webhook);
  const byCrd = [...Map.groupBy(conversions, ({ stored }) => crdNameOf(stored)).values()];
  const routes = [...admissions, ...byCrd.flatMap((all) => (all[0] ? [conversionRoute(all[0].stored, all)] : []))];
  const specs = routes.map(({ spec }) => spec);
  const repeated = specs.find(({ id }, index) => specs.findIndex((other) => other.id === id) < index);
  if (repeated) throw new Error(`Two webhooks would be served at /${repeated.id}. Give one of them a name.`);
  return {
    specs,
    resources: conversions.flatMap(({ stored, served }) => [stored, served]),
    rights: admissions.flatMap(({ rights }) => rights),
    createTask: (operator, options) => serverTask(operator, routes, options),
  };
}

function serverTask(operator: string, routes: readonly Route[], options: WebhookServerOptions): Task {
  const { address, certFolder, selfMade = {}, drainMs = 0 } = options;
  const specs = routes.map(({ spec }) => spec);
  let running: WebhookServer | undefined;
  return {
    // Listing a kind may need its conversion webhook.
    beforeCaches: true,
    isReady: () => running?.isListening ?? false,
    async run({ client: leaderOnly, signal, ...shared }) {
      const { log } = shared;
      // Followers serve too, and what is written here is in no cache.
      const client = leaderOnly.scoped({ beforeWrite: undefined, afterWrite: undefined });
      const server = (running = new WebhookServer(routes, { ...shared, client }));
      const first = Promise.withResolvers<undefined>();
      const ended = new AbortController();
      const following = AbortSignal.any([signal, ended.signal]);
      let served = '';
      const context = {
        client: client.scoped({ signal: following }),
        log,
        signal: following,
        use(certificate: Certificate): void {
          if (certificate.cert === served) return;
          server.use(certificate);
          served = certificate.cert;
          log.info({ from: certFolder ?? 'the Secret' }, 'Loaded a webhook certificate');
          first.resolve(undefined);
        },
      };
      const source = certFolder
        ? followFolder(certFolder, context)
        : new SelfMadeCertificate(operator, specs, selfMade, context).run();
      try {
        await Promise.race([first.promise, source]);
        if (signal.aborted) return;
        await server.listen(address);
        await untilAborted(signal);
        server.drain();
        await pause(drainMs);
      } finally {
        ended.abort();
        await Promise.all([source, server.close()]);
      }
    },
  };
}
