// Which version of a kind the console uses. Reading an object in one version and writing it back drops every field that
// this version lacks, and a conversion webhook may drop some too. Only the storage version has all that is stored.
import { createHash } from 'node:crypto';
import { type Client, Discovery, type ServedKind, z } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { apiInVersion } from '../packages/apis.ts';
import type { Api } from '../packages/contract.ts';
import { unlessStatus } from '../packages/status-error.ts';

export interface ServedApi {
  api: Api;
  /** In the storage version. If that is not served, in the preferred one. */
  kind: ServedKind;
  isStorage: boolean;
  /** The kind in its other served versions. */
  others: ServedKind[];
}

const groupSchema = z.object({ versions: z.array(z.object({ version: z.string() })) });
const resourcesSchema = z.object({
  resources: z.array(z.object({ name: z.string(), storageVersionHash: z.string().optional() })),
});

/** Only administrators may read a CRD, but discovery gives every user this hash of its storage version. */
const storageHashOf = ({ apiVersion, kind }: ServedKind): string =>
  createHash('sha256').update(`${apiVersion}/${kind}`).digest().subarray(0, 8).toString('base64');

/** Undefined if no version is served. */
export async function servedApi(
  client: Client,
  csv: ClusterServiceVersion,
  listed: Api,
): Promise<ServedApi | undefined> {
  const [discovery, path] = [new Discovery(client), `/apis/${encodeURIComponent(listed.group)}`];
  const group = await client.request({ method: 'GET', path }).catch(unlessStatus(404));
  // The preferred version comes first.
  const found = groupSchema
    .parse(group ?? { versions: [] })
    .versions.map(({ version }) => discovery.find({ apiVersion: `${listed.group}/${version}`, kind: listed.kind }));
  const served = (await Promise.all(found)).filter((one) => one !== undefined);
  const [preferred] = served;
  if (!preferred) return undefined;
  const { resources } = resourcesSchema.parse(
    await client.request({ method: 'GET', path: `/apis/${preferred.apiVersion}` }),
  );
  const hash = resources.find(({ name }) => name === preferred.plural)?.storageVersionHash;
  const storage = served.find((one) => storageHashOf(one) === hash);
  const kind = storage ?? preferred;
  const others = served.filter((one) => one !== kind);
  return { api: apiInVersion(csv, listed, kind.version), kind, isStorage: storage !== undefined, others };
}
