// A 404 for a path that is not served looks like one for an object that has gone. Discovery tells them apart.
import * as z from 'zod';
import type { Kind } from '../core/api/kind.ts';
import { ignoreStatus, wrongKind } from './api-error.ts';
import type { Client } from './client.ts';
import { Discovery } from './discovery.ts';

const apiGroup = z.object({ versions: z.array(z.object({ groupVersion: z.string() })) });

/** Throws if the cluster serves this kind under another plural, scope, version or group. */
export async function checkNames(client: Client, kind: Kind): Promise<void> {
  // With no right to discovery there is no more to learn. Any other failure leaves it unknown whether the object exists.
  const served = await findServed(client, kind).catch(ignoreStatus(403));
  const remedy = served && remedyFor(kind, served);
  if (remedy) throw wrongKind(kind, remedy);
}

function remedyFor(kind: Kind, served: Kind): string | undefined {
  if (served.group !== kind.group) return `group: '${served.group}' and version: '${served.version}'`;
  if (served.plural !== kind.plural) return `plural: '${served.plural}'`;
  if (served.namespaced !== kind.namespaced) return `namespaced: ${String(served.namespaced)}`;
  // An operator may well name several versions, of which each cluster has some.
  return served.version === kind.version || kind.optional ? undefined : `version: '${served.version}'`;
}

async function findServed(client: Client, { group, apiVersion, kind }: Kind): Promise<Kind | undefined> {
  const discovery = new Discovery(client);
  const isIt = (served: Kind): boolean => served.kind === kind;
  const versions = group ? await versionsOf(client, group) : ['v1'];
  for (const version of versions.toSorted((a, b) => Number(b === apiVersion) - Number(a === apiVersion))) {
    const served = (await discovery.kindsOf(version)).find(isIt);
    if (served) return served;
  }
  // A CRD's group has a dot, and may be installed later. A kind of the same name in another group says nothing of it.
  return group.includes('.') ? undefined : (await discovery.allKinds()).find(isIt);
}

async function versionsOf(client: Client, group: string): Promise<string[]> {
  const reply = await client.request({ method: 'GET', path: `/apis/${group}` }).catch(ignoreStatus(404));
  return apiGroup.safeParse(reply).data?.versions.map(({ groupVersion }) => groupVersion) ?? [];
}
