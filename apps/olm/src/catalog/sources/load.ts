// Loads a CatalogSource of any type, once. To add a type, extend `locationOf` and `LOADERS`.
import {
  jsonHash,
  messageOf,
  type ObjectRef,
  type ReconcileContext,
  type StatusOf,
  TerminalError,
  timestamp,
} from '@ballast/framework';
import { ConfigMap, Deployment } from '@ballast/framework/kinds';
import { isRateLimited } from '@ballast/oci';
import type { CatalogSource } from '@ballast/olm-api';
import { CatalogBuilder } from '../content/builder.ts';
import { FROM_CONFIG_MAP, FROM_REMOTE } from '../content/limits.ts';
import { bySeverity, type Catalog, describeProblem } from '../content/model.ts';
import { shareOf } from '../content/shares.ts';
import { addConfigMap } from '../readers/formats/config-map.ts';
import { addImage, ServerOnlyImageError } from '../readers/image.ts';
import { accessFor, PullError } from './access.ts';
import { FailedRead } from './failed-read.ts';
import { POLLED_AT, servingName } from './pod-manifests.ts';
import { type Connection, readRegistry } from './read-registry.ts';
import { hasPod, readFromPod } from './serving-pod.ts';
import type { Content } from './store.ts';

type Context = Pick<ReconcileContext<CatalogSource>, 'apply' | 'cache' | 'client' | 'signal'>;

interface LoadRequest {
  source: CatalogSource;
  before: Content | undefined;
  /** Whether OLM has pulled this same image itself before. */
  readBefore: boolean;
  /** Whether the last load succeeded, and this one is a poll. */
  polling: boolean;
  /** From earlier loads of the same spec. */
  failure?: FailedRead;
  /** OLM's own image, from which a pod can get a server. */
  olmImage: string | undefined;
}

export interface Loaded {
  content: Content;
  /** Where it came from, for people. */
  origin: string;
  /** Of its own server. */
  address?: string;
  connection?: Connection;
  /** The Service of the pod that it was read from. */
  pod?: ObjectRef;
  status?: Partial<StatusOf<CatalogSource>>;
}

/** A catalog pod is starting. The text says why one is needed. */
interface Starting {
  starting: string;
}

/** The field that says where the content is. It throws if the spec has none. */
export function locationOf({ spec }: CatalogSource): { field: keyof typeof LOADERS; value: string } {
  const { sourceType, configMap, image, address } = spec;
  const invalid = (message: string): Error => new TerminalError('SpecInvalidError', message);
  if (sourceType === 'configmap' || sourceType === 'internal') {
    if (!configMap) throw invalid('Set spec.configMap to the name of a ConfigMap.');
    return { field: 'configMap', value: configMap };
  }
  if (sourceType !== 'grpc') throw invalid(`spec.sourceType is "${sourceType}". Write grpc or configmap.`);
  if (image) return { field: 'image', value: image };
  if (!address) throw invalid('Set spec.image or spec.address.');
  return { field: 'address', value: address };
}

/** One for each field of a CatalogSource that can say where its content is. */
const LOADERS = { configMap: fromConfigMap, image: fromImage, address: fromAddress };

export async function load(request: LoadRequest, context: Context): Promise<Loaded | Starting> {
  const { field, value } = locationOf(request.source);
  const loaded = await LOADERS[field](request, value, context);
  if ('starting' in loaded || loaded.content === request.before) return loaded;

  using failing = new DisposableStack();
  failing.use(loaded.connection);
  refuseUnusable(loaded.content.catalog);
  failing.move();
  if (loaded.content.digest !== request.before?.digest) return loaded;
  loaded.content.catalog[Symbol.dispose]();
  return { ...loaded, content: request.before };
}

/** A catalog may be empty. But if that is because of errors, it would make every package vanish: keep the last good one. */
function refuseUnusable(catalog: Catalog): Catalog {
  const [problem] = catalog.problems.filter(({ severity }) => severity !== 'warning').sort(bySeverity);
  if (!problem || catalog.available.all.length > 0) return catalog;
  catalog[Symbol.dispose]();
  throw new Error(`it has no usable package. ${describeProblem(problem)}`);
}

async function fromConfigMap(
  { source, before }: LoadRequest,
  name: string,
  { client, signal }: Context,
): Promise<Loaded> {
  const { namespace } = source.metadata;
  const stored = await client.get(ConfigMap, { namespace, name });
  if (!stored) throw new Error(`namespace ${namespace} has no such ConfigMap. Create it`);
  const { data = {}, metadata } = stored;
  if (data.packages === undefined) throw new Error('it has no key "packages". Add the catalog to it');
  const [origin, digest] = [`ConfigMap ${name}`, jsonHash(data)];
  const quota = { ...FROM_CONFIG_MAP, share: shareOf(namespace, signal) };
  const content =
    digest === before?.digest
      ? before
      : { digest, catalog: await CatalogBuilder.build((builder) => addConfigMap(builder, data, origin), quota) };
  const { uid, resourceVersion } = metadata;
  const known = source.status?.configMapReference;
  const lastUpdateTime = (known?.resourceVersion === resourceVersion && known.lastUpdateTime) || timestamp();
  return { content, origin, status: { configMapReference: { name, namespace, uid, resourceVersion, lastUpdateTime } } };
}

async function fromAddress({ source }: LoadRequest, address: string, context: Context): Promise<Loaded> {
  const { signal } = context;
  const share = shareOf(source.metadata.namespace, signal);
  (await accessFor(source, context)).checkHost(address.replace(/^dns:\/\/\//, ''));
  const { connection, ...content } = await readRegistry(address, address, { signal, share });
  return { content, connection, address, origin: address };
}

async function fromImage(request: LoadRequest, reference: string, context: Context): Promise<Loaded | Starting> {
  const { source, before, failure = new FailedRead() } = request;
  const folder = source.spec.grpcPodConfig?.extractContent?.catalogDir;
  const access = await accessFor(source, context);
  const held = before?.image && before.image.folder === folder ? { ...before.image, content: before } : undefined;
  try {
    const image = await access.pullIfChanged(reference, failure.standing ?? held);
    if ('error' in image) throw image.error;
    const { digest } = image;
    const origin = `${reference} at ${digest}`;
    if ('content' in image) return { content: image.content, origin };
    const read = (builder: CatalogBuilder): Promise<void> => addImage(builder, image, { reference, folder });
    // A tag that is moved back after a bad push leads to the content that is held.
    const content = await failure.attempt(digest, async (): Promise<Content> => {
      if (digest === held?.digest) return held.content;
      const quota = { ...FROM_REMOTE, share: shareOf(source.metadata.namespace, context.signal) };
      const catalog = refuseUnusable(await CatalogBuilder.build(read, quota));
      return { catalog, digest: `${digest} ${folder ?? ''}`, image: { digest, folder } };
    });
    return { content, origin };
  } catch (error) {
    const isRunning = hasPod({ source, purpose: 'catalog' }, context.cache);
    if (!mayFallBackToPod(error, { ...request, isRunning })) throw error;
    const fromPod = await throughPod(request, reference, context).catch((cause: unknown) => {
      throw new Error(`${error.message}. A pod cannot serve it either: ${messageOf(cause)}`, { cause });
    });
    return fromPod ?? { starting: `${error.message}. A pod is starting, to serve it instead` };
  }
}

/**
 * Whether to have the kubelet pull the image. Never for a refused host, which a pod would get around, nor for an image
 * that OLM has read before: that failure is an outage, and a pod would only add load. Nor does one start while the
 * registry wants a pause.
 */
export function mayFallBackToPod(
  error: unknown,
  { source, readBefore, olmImage, isRunning }: LoadRequest & { isRunning: boolean },
): error is Error {
  if (source.spec.grpcPodConfig?.extractContent?.catalogDir && !olmImage) return false;
  if (error instanceof PullError) return !readBefore && (isRunning || !isRateLimited(error.cause));
  return error instanceof ServerOnlyImageError;
}

async function throughPod(
  { source, polling, olmImage }: LoadRequest,
  image: string,
  context: Context,
): Promise<Loaded | undefined> {
  const { metadata, spec } = source;
  const [name, { namespace }] = [servingName({ source, purpose: 'catalog' }), metadata];
  const running = context.cache.peek(Deployment, { namespace, name });
  const lastPoll = running?.spec?.template.metadata?.annotations?.[POLLED_AT];
  // Only a poll gets a new time, which rolls the pod. If each retry did, the pod would never become ready.
  const polledAt = spec.updateStrategy?.registryPoll ? (!polling && lastPoll) || timestamp() : undefined;
  const folder = spec.grpcPodConfig?.extractContent?.catalogDir;
  const ownServer = folder && olmImage ? { folder, olmImage } : undefined;
  const reading = await readFromPod({ source, purpose: 'catalog', image, ownServer, polledAt }, context);
  if (!reading) return undefined;
  const { connection, ...content } = reading;
  return { content, connection, pod: { namespace, name }, origin: `${image} through a pod` };
}
