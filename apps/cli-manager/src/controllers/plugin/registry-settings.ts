// Reads how registries are reached: from the operator's ConfigMaps, and from OpenShift's image settings.
import { type Cached, type CacheReader, type Client, type Kind, type KubeObject, parseWith } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';
import { parseDocuments } from '@ballast/framework/yaml';
import {
  ImageConfig,
  ImageContentSourcePolicy,
  ImageDigestMirrorSet,
  ImageTagMirrorSet,
} from '../../api/foreign-kinds.ts';
import { OPENSHIFT_CONFIG, SETTINGS, TRUSTED_CA } from '../../api/names.ts';
import { type Settings, settingsSchema } from '../../api/settings.ts';
import type { MirrorSources } from '../../decisions/registry/mirrors.ts';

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

export function mirrorSourcesOf({ registries }: Settings, cache: CacheReader): MirrorSources {
  const sorted = <T extends KubeObject>(kind: Kind<T>): T[] =>
    cache.list(kind).toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  return {
    own: registries?.mirrors ?? [],
    forTags: sorted(ImageTagMirrorSet).flatMap(({ spec }) => spec?.imageTagMirrors ?? []),
    forDigests: [
      ...sorted(ImageDigestMirrorSet).flatMap(({ spec }) => spec?.imageDigestMirrors ?? []),
      ...sorted(ImageContentSourcePolicy).flatMap(({ spec }) => spec?.repositoryDigestMirrors ?? []),
    ],
  };
}

/** PEM certificates, beside the system's. */
export async function trustedCAs(namespace: string, cache: CacheReader, client: Client): Promise<string[]> {
  const name = cache.get(ImageConfig, { name: 'cluster' })?.spec?.additionalTrustedCA?.name;
  const forRegistries = name ? await client.get(ConfigMap, { namespace: OPENSHIFT_CONFIG, name }) : undefined;
  const own = cache.get(ConfigMap, { namespace, name: TRUSTED_CA.name });
  return [own, forRegistries].flatMap((configMap) => Object.values(configMap?.data ?? {}));
}
