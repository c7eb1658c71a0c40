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
import { type Reading, readTrusters } from './ca-bundles.ts';
import { secretNameOf, serviceNameOf } from './names.ts';
import { formatKeyring, type Keyring, readKeyring, renewed, type Wanted } from './rotation.ts';

type SourceContext = CertificateSink & { client: Client };

const YEAR_MS = 365 * DAY_MS;
const HOUR_MS = 3_600_000;
const MAX_RETRY_MS = 30_000;

/**
 * Keeps a certificate in a Secret, and its authority in the objects that point at the webhooks. Every replica does
 * this, with no leader: each write is conditional, and whoever loses a race reads again.
 */
export class SelfMadeCertificate {
  readonly #operator: string;
  readonly #specs: readonly WebhookSpec[];
  readonly #context: SourceContext;
  readonly #secret: { name: string; namespace: string };
  readonly #wanted: Wanted;
  readonly #settleMs: number;
  /** What this replica serves. */
  #held: Record<string, string> | undefined;
  /** Since when every truster has had the bundle in `#held`. */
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
        if (!isConflict(error)) log.warn({ reason: messageOf(error) }, 'Cannot keep up the webhook certificate');
        await pause(Math.min(MAX_RETRY_MS, 50 * 2 ** failures++), signal);
      }
    }
  }

  /** Makes one change to the Secret, or else brings the rest in line with it and waits. */
  async #step(): Promise<void> {
    const { client, use } = this.#context;
    // Read before the Secret, so that a slow replica cannot put an older bundle over a newer one.
    const trusters = await readTrusters(client, this.#operator, this.#specs);
    const { items, resourceVersion } = await client.snapshot(Secret, this.#secret);
    const [secret] = items;
    const keyring = readKeyring(secret?.data, this.#wanted.hosts);
    if (!keyring || (!keyring.next && Date.now() >= renewalTimeOf(keyring.current))) {
      // If the Secret was deleted, what we hold bridges the time until its successor is trusted.
      return this.#store(secret, await renewed(keyring ?? readKeyring(this.#held, this.#wanted.hosts), this.#wanted));
    }
    const data = formatKeyring(keyring);
    const changed = await Promise.all(
      trusters.map((truster) => truster.trust(Buffer.from(keyring.trusted).toString('base64'))),
    );
    if (changed.includes(true) || !jsonEqual(data, this.#held)) this.#trustedSince = Date.now();
    this.#held = data;
    use(keyring.current);
    const due = keyring.next ? this.#trustedSince + this.#settleMs : renewalTimeOf(keyring.current);
    // The old authority stays trusted until the next renewal, for replicas that are slow to follow.
    if (keyring.next && Date.now() >= due)
      return this.#store(secret, { current: keyring.next, trusted: keyring.trusted });
    await this.#untilChanged([...trusters, { kind: Secret, ...this.#secret, resourceVersion }], due - Date.now());
  }

  async #store(secret: Secret | undefined, keyring: Keyring): Promise<void> {
    const { client, log } = this.#context;
    const data = formatKeyring(keyring);
    if (secret) await client.update(Secret, { ...secret, data });
    else await client.create(Secret, { metadata: this.#secret, type: 'kubernetes.io/tls', data });
    log.info({ secret: this.#secret.name }, `Stored the ${keyring.next ? 'next' : 'current'} webhook certificate`);
  }

  async #untilChanged(readings: readonly Reading[], timeoutMs: number): Promise<void> {
    const woken = new AbortController();
    const signal = AbortSignal.any([this.#context.signal, woken.signal]);
    const client = this.#context.client.scoped({ signal });
    const watches = readings.map(({ kind, name, namespace, resourceVersion }) =>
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
