// Reads the descriptions of a registry server's packages and channel heads. `ListBundles` does not have them.
import { isList, messageOf, parseWith, z } from '@ballast/framework';
import { parseJsonWithin, ReadBudget } from '@ballast/framework/yaml';
import { CSV_LIMITS } from '@ballast/olm-api';
import type { CatalogBuilder } from '../../content/builder.ts';
import { displayFieldsOf } from '../../content/bundle-content.ts';
import { CatalogLimitError } from '../../content/limit-error.ts';
import { type ByteBudget, sizeOf, sizeOfAll } from '../../content/memory.ts';
import type { StoredObject } from '../../content/model.ts';
import type { RegistryClient } from '../../grpc/client.ts';
import { bundleSchema, type PackageMessage, packageSchema } from './replies.ts';

const MAX_PACKAGES = 10_000;
const CALLS_AT_ONCE = 8;

/** What user interfaces show of a channel's head. */
export const headSchema = z.object({ metadata: z.unknown().optional(), icon: z.unknown().optional() });
export type Head = z.output<typeof headSchema>;

export interface RegistryTarget {
  client: RegistryClient;
  /** For messages. */
  file: string;
  signal?: AbortSignal;
}

/** Returns the packages by name, and the heads by package and CSV name. */
export async function describePackages(
  builder: CatalogBuilder,
  memory: ByteBudget,
  { client, file, signal }: RegistryTarget,
): Promise<{ described: Map<string, PackageMessage>; heads: Map<string, StoredObject> }> {
  const [described, heads, names] = [
    new Map<string, PackageMessage>(),
    new Map<string, StoredObject>(),
    new Array<string>(),
  ];
  for await (const reply of client.call('ListPackages', {}, signal)) {
    const { name } = z.object({ name: z.string() }).parse(reply);
    memory.reserve(sizeOf(name));
    if (names.push(name) > MAX_PACKAGES) throw new CatalogLimitError(`It has over ${MAX_PACKAGES} packages. Split it.`);
  }
  using failed = new DisposableStack();
  const ending = failed.adopt(new AbortController(), (controller) => controller.abort());
  const until = AbortSignal.any([ending.signal, ...(signal ? [signal] : [])]);
  const describeHead = async (name: string, channelName: string, key: string): Promise<void> => {
    try {
      const head = headIn(await client.unary('GetBundleForChannel', { pkgName: name, channelName }, until));
      if (head) heads.set(key, builder.stash(head, file));
    } catch (error) {
      if (error instanceof CatalogLimitError || until.aborted) throw error;
      // A head that cannot be described can still be installed.
      const message = `package ${name}, channel ${channelName}: the description of its head is left out: ${messageOf(error)}`;
      builder.report({ severity: 'warning', file, packageName: name, message });
    }
  };
  const waiting = names.values();
  const work = async (): Promise<void> => {
    for (const name of waiting) {
      const description = packageSchema.parse(await client.unary('GetPackage', { name }, until));
      const texts = description.channels.flatMap((one) => [
        one.name,
        name,
        one.csvName,
        one.deprecation?.message ?? '',
      ]);
      memory.reserve(2 * sizeOfAll(texts) + sizeOf(description.defaultChannelName, description.deprecation?.message));
      described.set(name, description);
      for (const channel of description.channels) {
        const key = `${name} ${channel.csvName}`;
        if (!heads.has(key)) await describeHead(name, channel.name, key);
      }
    }
  };
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, work));
  return { described, heads };
}

/** A server may know nothing of a bundle but its image. */
function headIn(reply: unknown): Head | undefined {
  const { csvJson, bundlePath } = bundleSchema.parse(reply);
  if (!csvJson) return undefined;
  const fields = z.record(z.string(), z.unknown());
  const csv = parseJsonWithin(csvJson, new ReadBudget(CSV_LIMITS));
  const { metadata, spec } = parseWith(z.object({ metadata: fields, spec: fields }), csv, 'its CSV');
  const { customresourcedefinitions, apiservicedefinitions, icon } = spec;
  const value = {
    ...displayFieldsOf(spec),
    nativeAPIs: spec.nativeAPIs,
    provider: spec.provider,
    annotations: metadata.annotations,
    labels: metadata.labels,
    crdDescriptions: customresourcedefinitions,
    apiServiceDefinitions: apiservicedefinitions,
  };
  return { metadata: bundlePath ? value : undefined, icon: isList(icon) ? icon[0] : undefined };
}
