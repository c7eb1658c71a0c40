import { isConflict } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { Secret } from '../core/api/kinds.ts';
import { messageOf } from '../core/values/errors.ts';
import { jsonEqual } from '../core/values/json.ts';
import { DAY_MS } from '../core/values/time.ts';
import type { SelfMadeOptions, WebhookSpec } from '../operator/webhooks.ts';
import type { CertificateSink } from '../pki/certificate-folder.ts';
import { renewalTimeOf } from '../pki/certificates.ts';
import { pause } from '../process/wait.ts';
import { type Observed, readCaBundleTargets } from './ca-bundles.ts';
import { secretNameOf, serviceNameOf } from './names.ts';
import { type CertificateSpec, formatState, readState, renewed, type RotationState } from './rotation.ts';

type SourceContext = CertificateSink & { client: Client };

const YEAR_MS = 365 * DAY_MS;
const HOUR_MS = 3_600_000;
const MAX_RETRY_MS = 30_000;

/**
 * Keeps a certificate in a Secret, and its authority in the objects that point at the webhooks. Every replica does
 * this, with no leader: each write is conditional, and whoever loses a race reads again.
 *
 * A certificate lasts a year. After eight months its successor is stored beside it, both authorities go into the CA
 * bundles, and a minute later the replicas serve the new one. A CA bundle that someone removes is put back.
 */
export class SelfMadeCertificate {
  readonly #operator: string;
  readonly #specs: readonly WebhookSpec[];
  readonly #context: SourceContext;
  readonly #secret: { name: string; namespace: string };
  readonly #wanted: CertificateSpec;
  readonly #settleMs: number;
  /** What this replica serves. */
  #held: Record<string, string> | undefined;
  /** Since when every target has had the bundle in `#held`. */
  #trustedSince = 0;

  constructor(operator: string, specs: readonly WebhookSpec[], options: SelfMadeOptions, context: SourceContext) {
    const { namespace } = context.client.connection.context;
    const { hosts = [`${serviceNameOf(operator)}.${namespace}.svc`], lifetimeMs = YEAR_MS } = options;
    this.#operator = operator;
    this.#specs = specs;
    this.#context = context;
    this.#secret = { name: secretNameOf(operator), namespace };
    this.#wanted = { hosts, lifetimeMs };
    this.#settleMs = options.settleMs ?? 60_000;
  }

  /** Runs until the context's signal aborts, and outlasts every error. */
  async run(): Promise<void> {
    const { log, signal } = this.#context;
    const isStopped = (): boolean => signal.aborted;
    for (let failures = 0; !isStopped();) {
      try {
        await this.#step();
        failures = 0;
      } catch (error) {
        if (isStopped()) return;
        if (!isConflict(error)) log.warn({ reason: messageOf(error) }, 'Cannot reconcile the webhook certificate');
        await pause(Math.min(MAX_RETRY_MS, 50 * 2 ** failures++), signal);
      }
    }
  }

  /** Makes one change to the Secret, or else brings the rest in line with it and waits. */
  async #step(): Promise<void> {
    const { client, use } = this.#context;
    // Read before the Secret, so that a slow replica cannot put an older bundle over a newer one.
    const targets = await readCaBundleTargets(client, this.#operator, this.#specs);
    const { items, resourceVersion } = await client.snapshot(Secret, this.#secret);
    const [secret] = items;
    const state = readState(secret?.data, this.#wanted.hosts);
    if (!state || (!state.next && Date.now() >= renewalTimeOf(state.current))) {
      // If the Secret was deleted, what we hold bridges the time until its successor is trusted.
      return this.#store(secret, await renewed(state ?? readState(this.#held, this.#wanted.hosts), this.#wanted));
    }
    const data = formatState(state);
    const changed = await Promise.all(
      targets.map((target) => target.trust(Buffer.from(state.trusted).toString('base64'))),
    );
    if (changed.includes(true) || !jsonEqual(data, this.#held)) this.#trustedSince = Date.now();
    this.#held = data;
    use(state.current);
    const due = state.next ? this.#trustedSince + this.#settleMs : renewalTimeOf(state.current);
    // The old authority stays trusted until the next renewal, for replicas that are slow to follow.
    if (state.next && Date.now() >= due) return this.#store(secret, { current: state.next, trusted: state.trusted });
    await this.#untilChanged([...targets, { kind: Secret, ...this.#secret, resourceVersion }], due - Date.now());
  }

  async #store(secret: Secret | undefined, state: RotationState): Promise<void> {
    const { client, log } = this.#context;
    const data = formatState(state);
    if (secret) await client.update(Secret, { ...secret, data });
    else await client.create(Secret, { metadata: this.#secret, type: 'kubernetes.io/tls', data });
    log.info({ secret: this.#secret.name }, `Stored the ${state.next ? 'next' : 'current'} webhook certificate`);
  }

  async #untilChanged(observed: readonly Observed[], timeoutMs: number): Promise<void> {
    const woken = new AbortController();
    const signal = AbortSignal.any([this.#context.signal, woken.signal]);
    const client = this.#context.client.scoped({ signal });
    const watches = observed.map(({ kind, name, namespace, resourceVersion }) =>
      client.watch(kind, { name, namespace, resourceVersion }, ({ type }) => {
        if (type !== 'BOOKMARK') woken.abort();
      }),
    );
    try {
      await Promise.race([pause(Math.min(timeoutMs, HOUR_MS), signal), ...watches]);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      woken.abort();
    }
  }
}
