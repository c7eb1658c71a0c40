// A bundle as the registry API sends it.
import { formatJson, isRecord, parseJson, z } from '@ballast/framework';
import { type ChannelEntry, type Property, propertySchema } from '@ballast/olm-api';
import { inlineObjectsOf, stubCsv } from '../content/bundle-content.ts';
import type { Bundle, Channel, Package } from '../content/model.ts';

/** A bundle at one place in one channel. */
export interface ListedBundle {
  owner: Package;
  channel: Channel;
  entry: ChannelEntry;
  bundle: Bundle;
}

export function deprecationOf({ deprecation }: { deprecation?: string }): object | undefined {
  return deprecation ? { message: deprecation } : undefined;
}

/** For `ListBundles`: with edges, and with manifests only if there is no image. */
export function listedMessage(listed: ListedBundle): object {
  const { replaces, skips } = listed.entry;
  return { ...common(listed), replaces, skips, ...(listed.bundle.image ? undefined : manifestsOf(listed)) };
}

/** For the calls that return one bundle: with manifests, and no edges. */
export function singleMessage(listed: ListedBundle): object {
  return { ...common(listed), ...manifestsOf(listed) };
}

function common({ channel, entry, bundle }: ListedBundle): object {
  const properties = z.array(propertySchema).parse(parseJson(bundle.propertiesJson));
  const apis = (wanted: string): object[] =>
    properties.flatMap(({ type, value }) =>
      type === wanted && isRecord(value) ? [{ group: value.group, version: value.version, kind: value.kind }] : [],
    );
  const asText = ({ type, value }: Property): object => ({ type, value: formatJson(value ?? null) });
  return {
    csvName: bundle.name,
    packageName: bundle.packageName,
    channelName: channel.name,
    bundlePath: bundle.image,
    version: bundle.version,
    skipRange: entry.skipRange,
    providedApis: apis('olm.gvk'),
    requiredApis: apis('olm.gvk.required'),
    dependencies: properties.flatMap(dependencyOf).map(asText),
    properties: properties.map(asText),
    deprecation: deprecationOf(bundle),
  };
}

function dependencyOf({ type, value }: Property): Property[] {
  if (type === 'olm.gvk.required') return [{ type: 'olm.gvk', value }];
  if (type !== 'olm.package.required' || !isRecord(value)) return [];
  return [{ type: 'olm.package', value: { packageName: value.packageName, version: value.versionRange } }];
}

function manifestsOf({ owner, bundle }: ListedBundle): { csvJson: string; object: string[] } | undefined {
  const { csv, others } = bundle.inline ? inlineObjectsOf(bundle) : { csv: stubCsv(owner, bundle), others: [] };
  return csv && { csvJson: formatJson(csv), object: [csv, ...others].map((object) => formatJson(object)) };
}
