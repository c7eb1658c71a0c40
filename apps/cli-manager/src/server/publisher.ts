// Every replica builds. The leader records what it has built in the Plugin's status, and that alone is served.
import {
  exponentialBackoff,
  findCondition,
  jsonEqual,
  keyOf,
  messageOf,
  type ObjectRef,
  type ReconcileContext,
  waitFor,
} from '@ballast/framework';
import { type Plugin, type Publication, publicationSchema } from '../api/plugin.ts';
import type { Archives } from './build/archive.ts';
import { BuildError, isLostForGood } from './build/build-error.ts';
import { buildArchives, restoreArchives, type Workshop } from './build/build.ts';
import { CANNOT_REBUILD, rebuildWarning } from './build/rebuild-warning.ts';
import { Turns } from './build/turns.ts';
import { problemWith } from './build/validate.ts';
import { upgradeWarning, type Warning } from './build/warnings.ts';
import type { KrewIndex } from './index/krew-index.ts';
import { watchSecret } from './secret-watch.ts';
import { copyFromSiblings } from './siblings.ts';

type Context = ReconcileContext<Plugin>;

/** A Plugin's latest attempt. Aborting it ends its pull, or its watches on Secrets. */
interface Attempt {
  metadata: Plugin['metadata'];
  abort: AbortController;
  isRunning: boolean;
}

const BUILDS_PER_REGISTRY = 2;
/** These fail before a layer is read. A Secret in another namespace is not watched, so only a retry sees it change. */
const PULL_REASONS = ['ImagePullError', 'InvalidField', 'InvalidSecretType'];
const MAX_PULL_RETRY_MS = 60_000;
/** A replica that waits for a copy is not ready, and should learn soon that there is none to wait for. */
const MAX_COPY_RETRY_MS = 10_000;
/** These retries download the whole image again. */
const MAX_RETRY_MS = 15 * 60_000;

/** What a Plugin's status says is served, if that is sound. */
export function publishedBy({ metadata, status }: Plugin): Publication | undefined {
  const published = publicationSchema.safeParse(status?.published).data;
  return published && !problemWith(metadata.name, published.spec) ? published : undefined;
}

export class Publisher {
  readonly #index: KrewIndex;
  readonly #archives: Archives;
  readonly #namespace: string;
  readonly #turns = new Turns(BUILDS_PER_REGISTRY);
  readonly #backoff = exponentialBackoff(1000, MAX_RETRY_MS);
  readonly #attempts = new Map<string, Attempt>();
  readonly #tried = new Set<string>();
  /** Plugins whose archives another replica was asked for, with why it gave no answer, if it did not. */
  readonly #asked = new Map<string, string | undefined>();
  /** Plugins whose archives were copied, and whose images this replica has yet to reach. */
  readonly #unproven = new Set<string>();

  constructor(index: KrewIndex, archives: Archives, namespace: string) {
    this.#index = index;
    this.#archives = archives;
    this.#namespace = namespace;
  }

  hasTried(name: string): boolean {
    return this.#tried.has(name);
  }

  isBuilding(name: string): boolean {
    return this.#attempts.get(name)?.isRunning ?? false;
  }

  /** Whether this replica lacks a published archive that another may still hand over. */
  awaitsCopy(name: string): boolean {
    const isAnswered = this.#asked.has(name) && !this.#asked.get(name);
    return this.#attempts.has(name) && !isAnswered && !this.#holds(this.#index.publication(name));
  }

  /** Cancels work for a Plugin that has been edited or deleted. */
  supersede(name: string, current: Plugin | undefined): void {
    const { metadata, abort } = this.#attempts.get(name) ?? {};
    if (current?.metadata.uid === metadata?.uid && (current?.metadata.generation ?? 0) <= (metadata?.generation ?? 0))
      return;
    abort?.abort();
    this.#backoff.forget(name);
  }

  forget(name: string): void {
    this.#attempts.delete(name);
    for (const byName of [this.#tried, this.#asked, this.#unproven]) byName.delete(name);
    this.#archives.release(name);
  }

  async reconcile(plugin: Plugin, context: Context): Promise<void> {
    const { metadata } = plugin;
    const { name } = metadata;
    const attempt: Attempt = { metadata, abort: new AbortController(), isRunning: true };
    this.#attempts.get(name)?.abort.abort();
    this.#attempts.set(name, attempt);
    const secrets = new Map<string, [ObjectRef, string | undefined]>();
    const signal = AbortSignal.any([context.signal, attempt.abort.signal]);
    const workshop: Workshop = {
      signal,
      cache: context.cache,
      client: context.client,
      namespace: this.#namespace,
      archives: this.#archives,
      turns: this.#turns,
      onSecret: (ref, version) => ref.namespace === this.#namespace && secrets.set(keyOf(ref), [ref, version]),
    };
    try {
      const served = await this.#publish(plugin, workshop, context);
      if (served)
        report(name, [...(await this.#checkAccess(plugin, served, workshop)), ...warningsOf(served)], context);
      if (this.#unproven.has(name)) context.requeueAfter(this.#backoff.delayFor(name));
      else this.#backoff.forget(name);
    } catch (error) {
      if (attempt.abort.signal.aborted) return;
      if (context.signal.aborted) throw error;
      const reason = this.#reportFailure(plugin, error, context);
      context.requeueAfter(
        Math.min(this.#backoff.delayFor(name), PULL_REASONS.includes(reason) ? MAX_PULL_RETRY_MS : MAX_RETRY_MS),
      );
      if (this.awaitsCopy(name)) context.requeueAfter(MAX_COPY_RETRY_MS);
      const client = context.client.scoped({ signal: attempt.abort.signal });
      for (const [ref, seen] of secrets.values()) {
        // The retry that is due anyway reads the Secret, and watches it again.
        watchSecret(client, ref, seen, () => context.requeueAfter(0)).catch((cause: unknown) => {
          context.log.debug({ error: messageOf(cause) }, 'The watch on a Secret has ended');
        });
      }
    } finally {
      attempt.isRunning = false;
      this.#tried.add(name);
    }
  }

  #holds(publication: Publication | undefined): boolean {
    return publication?.archives.every(({ sha256 }) => this.#archives.has(sha256)) ?? true;
  }

  /** Gets the published archives that this replica lacks: from another replica, or else from the registry. */
  async #restore(name: string, published: Publication, workshop: Workshop, { log }: Context): Promise<void> {
    if (!this.#holds(published)) {
      const obstacle = await copyFromSiblings(name, published.archives, workshop);
      this.#asked.set(name, obstacle);
      if (obstacle) log.warn({ reason: obstacle }, 'The archives could not be copied from another replica');
      if (this.#holds(published)) this.#unproven.add(name);
    }
    await restoreArchives(name, published, workshop);
  }

  async #checkAccess(plugin: Plugin, served: Publication, workshop: Workshop): Promise<Warning[]> {
    const { name } = plugin.metadata;
    const isInDoubt = this.#unproven.has(name) || findCondition(plugin, 'Warning')?.reason === CANNOT_REBUILD;
    const warning = await rebuildWarning(served, isInDoubt, workshop);
    if (warning?.reason === CANNOT_REBUILD) this.#unproven.add(name);
    else this.#unproven.delete(name);
    return warning ? [warning] : [];
  }

  /** Returns what is served, unless this is a follower that is ahead of its leader. */
  async #publish(plugin: Plugin, workshop: Workshop, context: Context): Promise<Publication | undefined> {
    const [
      {
        metadata: { name },
        spec,
      },
      published,
    ] = [plugin, publishedBy(plugin)];
    const isCurrent = jsonEqual(published?.spec, spec);
    let earlier = published;
    try {
      if (published) await this.#restore(name, published, workshop, context);
      if (published && isCurrent) {
        this.#archives.release(name);
        return published;
      }
    } catch (error) {
      if (isLostForGood(error)) earlier = undefined;
      else if (isCurrent) throw error;
    }
    const problem = spec ? problemWith(name, spec) : 'spec: it is missing';
    if (!spec || problem) throw new BuildError('InvalidField', problem ?? '');
    // A follower builds ahead, so that it most often has the archives by the time that they are published.
    const built = { spec, archives: await buildArchives(name, spec, earlier, workshop) };
    if (!context.isLeader()) return undefined;
    const next = { ...built, warning: upgradeWarning(published, built) };
    await this.#record(name, next, context);
    return next;
  }

  async #record(name: string, next: Publication, { status, event, signal }: Context): Promise<void> {
    status.set({ published: next });
    await status.save();
    const isListed = (): boolean => jsonEqual(this.#index.publication(name), next);
    await waitFor(`status.published to be stored (if it never is, apply this version's Plugin CRD)`, isListed, {
      signal,
      intervalMs: 5,
      timeoutMs: 10_000,
    });
    this.#archives.release(name);
    event('Normal', 'Published', `${next.spec.version} is served`);
    for (const { reason, message } of warningsOf(next)) event('Warning', reason, message);
  }

  #reportFailure(plugin: Plugin, error: unknown, { status, log }: Context): string {
    const reason = error instanceof BuildError ? error.reason : 'ExtractFromImageError';
    const published = publishedBy(plugin);
    const message =
      messageOf(error) + (published && this.#holds(published) ? ` (${published.spec.version} is still served)` : '');
    log.warn({ reason }, message);
    status.condition({ type: 'PluginInstalled', status: false, reason, message });
    // It would say that copies are served.
    if (!this.#holds(published)) status.removeCondition('Warning');
    return reason;
  }
}

function warningsOf({ warning, archives }: Publication): Warning[] {
  return [
    ...(warning ? [{ reason: 'VersionNotRaised', message: warning }] : []),
    ...archives.flatMap((archive) =>
      archive.warning ? [{ reason: 'PlatformMismatch', message: archive.warning }] : [],
    ),
  ];
}

function report(name: string, warnings: readonly Warning[], { status }: Context): void {
  status.condition({
    type: 'PluginInstalled',
    status: true,
    reason: 'Installed',
    message: `plugin ${name} is ready to be served`,
  });
  const [first] = warnings;
  if (first)
    status.condition({
      type: 'Warning',
      status: true,
      reason: first.reason,
      message: warnings.map(({ message }) => message).join(' '),
    });
  else status.removeCondition('Warning');
}
