// A binding adds its users to each role's mapping, beside whatever others have put there.
import { jsonEqual, z } from '@ballast/framework';
import { isSuperseded } from '../api/groups.ts';
import { type Binding, BINDING_KINDS } from '../api/objects.ts';
import { pathOf, SECURITY_API } from '../client/request.ts';
import { type Handler, isDriftCheck, type ObjectContext } from './handler.ts';

type Added = NonNullable<NonNullable<Binding['status']>['added']>;
type Members = Omit<Added[number], 'role'>;
type Merged = Record<'ours' | 'next', Members>;

const COLLECTION = `${SECURITY_API}/rolesmapping`;
const LISTS = ['users', 'backendRoles'] as const;
const NOBODY: Members = { users: [], backendRoles: [] };
const names = z.array(z.string()).default([]);
const mappingSchema = z.object({
  users: names,
  backend_roles: names,
  hosts: names,
  and_backend_roles: names,
  description: z.string().optional(),
  reserved: z.boolean().optional(),
});
const mappingIn = (reply: unknown, role: string): z.output<typeof mappingSchema> | undefined =>
  z.object({ [role]: mappingSchema }).safeParse(reply).data?.[role];

function wantedBy({ metadata, spec: { roles, users = [], backendRoles = [] } }: Binding, role: string): Members {
  return roles.includes(role) && !metadata.deletionTimestamp ? { users, backendRoles } : NOBODY;
}

/** The original operator recorded only three lists, which stand for every combination of their entries. */
function addedBy({ status = {} }: Binding): Added {
  const { provisionedUsers: users = [], provisionedBackendRoles: backendRoles = [] } = status;
  return status.added ?? (status.provisionedRoles ?? []).map((role) => ({ role, users, backendRoles }));
}

const addedTo = (binding: Binding, role: string): Members =>
  addedBy(binding).find((entry) => entry.role === role) ?? NOBODY;

/** A role's `next` members, and those that are `ours` to remove later. A member that no binding added is never removed. */
export function mergeMembers(binding: Binding, peers: Binding[], role: string, current: Members): Merged {
  const [wanted, before] = [wantedBy(binding, role), addedTo(binding, role)];
  // A superseded binding's spec is out of date. Counting it would let a user keep a role that was taken away.
  const active = [binding, ...peers.filter((peer) => !isSuperseded(peer))];
  const [ours, next] = [{ ...NOBODY }, { ...NOBODY }];
  for (const list of LISTS) {
    // What one binding added belongs to every binding that wants it, and is removed with the last.
    const isFromBinding = (name: string): boolean =>
      [binding, ...peers].some((one) => addedTo(one, role)[list].includes(name));
    const isWanted = (name: string): boolean => active.some((one) => wantedBy(one, role)[list].includes(name));
    ours[list] = wanted[list].filter((name) => !current[list].includes(name) || isFromBinding(name));
    const kept = current[list].filter((name) => !before[list].includes(name) || isWanted(name));
    next[list] = [...new Set([...kept, ...wanted[list]])];
  }
  return { ours, next };
}

/** Updates one role's mapping. It takes the entries that this binding owns so far, and returns those that it owns now. */
async function merge(binding: Binding, role: string, added: Added, context: ObjectContext<Binding>): Promise<Added> {
  const { opensearch } = context;
  const path = COLLECTION + pathOf`/${role}`;
  const live = mappingIn((await opensearch.call(path, { accept: [404] })).body, role);
  const current = { users: live?.users ?? [], backendRoles: live?.backend_roles ?? [] };
  const isPeer = ({ metadata, spec }: Pick<Binding, 'metadata'> & Partial<Binding>): boolean =>
    metadata.name !== binding.metadata.name && jsonEqual(spec?.opensearchCluster, binding.spec.opensearchCluster);
  const { namespace } = binding.metadata;
  const peers = BINDING_KINDS.flatMap((kind) => context.cache.list(kind, { namespace })).filter(isPeer);
  const { ours, next } = mergeMembers(binding, peers, role, current);
  const withRole = (members: Members): Added =>
    [
      ...added.filter((entry) => entry.role !== role),
      ...(jsonEqual(members, NOBODY) ? [] : [{ role, ...members }]),
    ].sort((a, b) => (a.role < b.role ? -1 : 1));
  if (jsonEqual(current, next)) return withRole(ours);
  // Stored first, or a crash in between would make our own entries look like someone else's.
  const both = (list: keyof Members): string[] => [...new Set([...addedTo(binding, role)[list], ...ours[list]])];
  context.status.set({ added: withRole({ users: both('users'), backendRoles: both('backendRoles') }) });
  await context.status.save();
  const body = { ...live, users: next.users, backend_roles: next.backendRoles };
  // The mapping is shared, so it is deleted only when no one else's users, roles or hosts remain.
  const isEmpty = [body.users, body.backend_roles, body.hosts, body.and_backend_roles].every((list) => !list?.length);
  await opensearch.call(path, isEmpty ? { method: 'DELETE', accept: [404] } : { method: 'PUT', body });
  return withRole(ours);
}

async function mergeAll(binding: Binding, context: ObjectContext<Binding>): Promise<Added> {
  let added = addedBy(binding);
  for (const role of new Set([...binding.spec.roles, ...added.map((entry) => entry.role)]))
    added = await context.serialized(COLLECTION, () => merge(binding, role, added, context));
  return added;
}

export const bindings: Handler<Binding> = {
  kinds: BINDING_KINDS,
  needsSecurity: true,
  ownershipFields: ['added'],
  problemWith: ({ spec }) => !spec.users?.length && !spec.backendRoles?.length && 'spec: list users or backendRoles',
  async sync(binding, context) {
    const { roles, users = [], backendRoles = [] } = binding.spec;
    const all = isDriftCheck(binding) && (await context.cachedGet(COLLECTION));
    const isInPlace = (role: string): boolean => {
      const { users: mapped = [], backend_roles = [] } = mappingIn(all, role) ?? {};
      return users.every((name) => mapped.includes(name)) && backendRoles.every((name) => backend_roles.includes(name));
    };
    if (all && roles.every(isInPlace)) return 'CREATED';
    context.status.set({
      added: await mergeAll(binding, context),
      provisionedRoles: roles,
      provisionedUsers: users,
      provisionedBackendRoles: backendRoles,
    });
    return 'CREATED';
  },
  async remove(binding, context) {
    await mergeAll(binding, context);
  },
};
