// How the cluster, and the operator, say that registries are reached.
import { type Cached, type CacheReader, type Client, parseWith } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import type { MirrorRule } from '@ballast/oci';
import {
  ImageConfig,
  ImageContentSourcePolicy,
  ImageDigestMirrorSet,
  ImageTagMirrorSet,
  type MirrorEntry,
} from '../../api/foreign-kinds.ts';
import { OPENSHIFT_CONFIG, SETTINGS, TRUSTED_CA } from '../../api/names.ts';
import { type Settings, settingsSchema } from '../../api/settings.ts';

/** What the settings are read from. */
export function settingSources(namespace: string): Cached[] {
  return [
    ...[SETTINGS, TRUSTED_CA].map(({ name }) => ({ kind: ConfigMap, filter: { namespace, name } })),
    ...[ImageDigestMirrorSet, ImageTagMirrorSet, ImageContentSourcePolicy, ImageConfig].map((kind) => ({ kind })),
  ];
}

/** The settings of the server that runs in `namespace`. It throws if they cannot be read. */
export function settingsOf({ cache, namespace }: { cache: CacheReader; namespace: string }): Settings {
  return settingsIn(cache.get(ConfigMap, { namespace, name: SETTINGS.name }));
}

export function settingsIn(configMap: ConfigMap | undefined): Settings {
  const subject = `ConfigMap ${SETTINGS.name}`;
  return parseWith(settingsSchema, parseDocuments(configMap?.data?.[SETTINGS.key] ?? '', subject)[0] ?? {}, subject);
}

/** A digest that a tag led to may be in either kind of mirror. */
export function mirrorsFor(
  { byTag, byDigest }: { byTag: boolean; byDigest: boolean },
  { registries }: Settings,
  cache: CacheReader,
): MirrorRule[] {
  const sorted = <T extends { metadata: { name: string } }>(objects: T[]): T[] =>
    objects.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const forTags = sorted(cache.list(ImageTagMirrorSet)).flatMap(({ spec }) => spec?.imageTagMirrors ?? []);
  const forDigests = [
    ...sorted(cache.list(ImageDigestMirrorSet)).flatMap(({ spec }) => spec?.imageDigestMirrors ?? []),
    ...sorted(cache.list(ImageContentSourcePolicy)).flatMap(({ spec }) => spec?.repositoryDigestMirrors ?? []),
  ];
  const ruleOf = ({ source, mirrors = [], mirrorSourcePolicy }: MirrorEntry): MirrorRule => ({
    source,
    mirrors,
    neverContactSource: mirrorSourcePolicy === 'NeverContactSource',
  });
  const all = [
    ...(registries?.mirrors ?? []),
    ...(byTag ? forTags.map(ruleOf) : []),
    // A tag's own registry was allowed when it was resolved, whatever is said about digests.
    ...(byDigest
      ? forDigests.map(ruleOf).map((rule) => ({ ...rule, neverContactSource: !byTag && rule.neverContactSource }))
      : []),
  ];
  return [...Map.groupBy(all, ({ source }) => source)].map(([source, rules]) => ({
    source,
    mirrors: [...new Set(rules.flatMap(({ mirrors }) => mirrors))],
    neverContactSource: rules.some((rule) => rule.neverContactSource),
  }));
}

/** PEM certificates, beside the system's. */
export async function trustedAuthorities(namespace: string, cache: CacheReader, client: Client): Promise<string[]> {
  const name = cache.get(ImageConfig, { name: 'cluster' })?.spec?.additionalTrustedCA?.name;
  const forRegistries = name ? await client.get(ConfigMap, { namespace: OPENSHIFT_CONFIG, name }) : undefined;
  const own = cache.get(ConfigMap, { namespace, name: TRUSTED_CA.name });
  return [own, forRegistries].flatMap((configMap) => Object.values(configMap?.data ?? {}));
}
