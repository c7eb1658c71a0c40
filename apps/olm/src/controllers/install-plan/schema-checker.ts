// Finds the stored objects that a new schema would refuse. The API server does the validating, CEL rules and all: the
// schema is installed for a moment as a trial CRD, and each object is created there in a dry run.
import {
  type AnyKind,
  causesOf,
  type Client,
  defineController,
  defineKind,
  type DryRunContext,
  hasStatus,
  isConditionTrue,
  isConflict,
  jsonHash,
  keyOf,
  type Manifest,
  waitFor,
} from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import type { Version } from '../../bundle/crd-upgrade.ts';
import { mapConcurrent } from '../../model/map-concurrent.ts';

export interface Rejection {
  object: string;
  reason: string;
  /** One for each rule that it breaks. */
  causes: string[];
}

export const TRIAL_GROUP = 'schema-trial.ballast.dev';
const TRIAL_LABEL = 'ballast.dev/schema-trial';
/** The API server delays each create during a kind's first seconds. */
const TRIALS_AT_ONCE = 32;
/** No reconcile lasts longer, so an older trial CRD is not in use. */
const ABANDONED_MS = 10 * 60_000;
const MAX_REMEMBERED = 100;

export class SchemaChecker {
  /** A failed plan is checked again every 30 s, most often with nothing changed. */
  readonly #results = new Map<string, Rejection[]>();

  readonly #dryRun: DryRunContext | undefined;

  /** A dry run cannot install a trial CRD, so it says that it has checked nothing. */
  constructor(dryRun?: DryRunContext) {
    this.#dryRun = dryRun;
  }

  /** Leaves out the objects that break only rules which they break under the old schema too. */
  async newRejections(objects: readonly Manifest[], old: Version, next: Version, client: Client): Promise<Rejection[]> {
    const found = await this.#rejections(objects, next, client);
    const refused = new Set(found.map(({ object }) => object));
    const rejected = objects.filter(({ metadata }) => refused.has(keyOf(metadata)));
    const before = new Map((await this.#rejections(rejected, old, client)).map((one) => [one.object, one.causes]));
    return found.filter(
      ({ object, causes }) => causes.length === 0 || causes.some((cause) => !before.get(object)?.includes(cause)),
    );
  }

  async #rejections(objects: readonly Manifest[], version: Version, client: Client): Promise<Rejection[]> {
    if (objects.length === 0) return [];
    if (this.#dryRun) {
      this.#dryRun.record(
        `stored objects of ${objects[0]?.kind ?? ''} to a trial of their new schema, which may refuse them`,
      );
      return [];
    }
    const fingerprint = jsonHash([version.schema, objects.map(({ metadata, ...body }) => [keyOf(metadata), body])]);
    const result = this.#results.get(fingerprint) ?? (await trial(version, objects, fingerprint, client));
    if (this.#results.size === MAX_REMEMBERED) this.#results.clear();
    this.#results.set(fingerprint, result);
    return result;
  }
}

/** Removes what a trial left if OLM was stopped in the middle of it. */
export const trialCollector = defineController({
  for: CustomResourceDefinition,
  name: 'schema-trial',
  filter: { selector: { matchLabels: { [TRIAL_LABEL]: '' } } },
  async reconcile({ metadata, spec }, { client, requeueAfter }) {
    const leftMs = Date.parse(metadata.creationTimestamp ?? '') + ABANDONED_MS - Date.now();
    if (leftMs > 0) requeueAfter(leftMs);
    else if (spec.group === TRIAL_GROUP) await client.delete(CustomResourceDefinition, metadata);
  },
});

async function trial(version: Version, objects: readonly Manifest[], id: string, client: Client): Promise<Rejection[]> {
  const kind: AnyKind = defineKind({
    group: TRIAL_GROUP,
    version: 'v1',
    kind: `Trial${id.slice(0, 12)}`,
    plural: `trial${id.slice(0, 12)}s`,
    namespaced: false,
  });
  const metadata = { name: `${kind.plural}.${TRIAL_GROUP}`, labels: { [TRIAL_LABEL]: '' } };
  // Without a status subresource, a create checks the status too.
  const versions = [{ name: 'v1', served: true, storage: true, schema: version.schema }];
  const spec = { group: TRIAL_GROUP, scope: 'Cluster', names: { kind: kind.kind, plural: kind.plural }, versions };
  await client.create(CustomResourceDefinition, { metadata, spec }).catch((error: unknown) => {
    if (!isConflict(error)) throw error;
  });

  try {
    const isServed = async (): Promise<unknown> =>
      isConditionTrue(await client.get(CustomResourceDefinition, metadata), 'Established') && client.list(kind);
    await waitFor('the trial CRD', isServed, { intervalMs: 25 });
    return (await mapConcurrent(objects, (object) => rejectionOf(object, kind, client), TRIALS_AT_ONCE)).flat();
  } finally {
    await client.delete(CustomResourceDefinition, metadata);
  }
}

async function rejectionOf(object: Manifest, kind: AnyKind, client: Client): Promise<Rejection[]> {
  try {
    await client.create(kind, { ...object, metadata: { name: object.metadata.name } }, { dryRun: true });
    return [];
  } catch (error) {
    if (!hasStatus(error, 422, 400)) throw error;
    const causes = causesOf(error).map(({ field, message }) => `${field} ${message}`);
    return [{ object: keyOf(object.metadata), reason: error.message.replace(/^.*? is invalid: /, ''), causes }];
  }
}
