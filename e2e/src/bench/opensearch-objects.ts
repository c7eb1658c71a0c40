// Users and roles as resources, beside the same REST calls made directly, on one real node with the security plugin.
import { Secret } from '@ballast/framework/kinds';
import { kindOf, pool, SECURED, SECURITY_API, specOf } from '../opensearch/specs.ts';
import { formCluster, NAMESPACE as namespace } from './opensearch-setup.ts';
import { mirror, peakMiB } from './probes.ts';
import type { Row } from './verdicts.ts';

const EACH = 500;
const PASSWORD = 'a-Benchmark-7!secret';
const [User, Role] = [kindOf('OpensearchUser'), kindOf('OpensearchRole')];

export async function objects(stack: AsyncDisposableStack): Promise<Row[]> {
  // The cheapest hash, since the default's cost would hide the operator's.
  const general = { additionalConfig: { 'plugins.security.password.hashing.bcrypt.rounds': '4' } };
  const spec = specOf([pool('nodes', 1)], { security: SECURED, general });
  const { client, search, pid } = await formCluster(spec, { '2.19.1': ['opensearch-security'] }, stack);
  // As the operator logs in. Each write empties the login cache, so a password would be hashed for every call.
  const login = {
    cert: await search.secretText('search-admin-cert', 'tls.crt'),
    key: await search.secretText('search-admin-cert', 'tls.key'),
  };
  const namesOf = (prefix: string, count: number): string[] =>
    Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

  /** The plugin refuses overlapping writes of one type, so there is one line for each. */
  const timed = async (names: string[], ...lines: ((name: string) => Promise<unknown>)[]): Promise<number> => {
    const began = performance.now();
    const walk = async (line: (name: string) => Promise<unknown>): Promise<void> => {
      for (const name of names) await line(name);
    };
    await Promise.all(lines.map(walk));
    return (performance.now() - began) / 1000;
  };
  const directly = async (names: string[]): Promise<number> => {
    const put = (type: string, name: string, body: object): Promise<unknown> =>
      search.ask(`${SECURITY_API}/${type}/${name}`, { method: 'PUT', body, login });
    const seconds = await timed(
      names,
      (name) =>
        put('internalusers', name, {
          password: PASSWORD,
          opendistro_security_roles: [],
          attributes: { 'k8s-uid': crypto.randomUUID(), 'secret-version': '1' },
        }),
      (name) =>
        put('roles', name, { index_permissions: [{ index_patterns: [`${name}-*`], allowed_actions: ['read'] }] }),
    );
    // Each write rewrites all entries of its type, so both sides start empty.
    for (const type of ['internalusers', 'roles'])
      await search.ask(`${SECURITY_API}/${type}`, {
        method: 'PATCH',
        body: names.map((name) => ({ op: 'remove', path: `/${name}` })),
      });
    return seconds;
  };
  await directly(namesOf('warming', 50));
  const direct = await directly(namesOf('direct', EACH));

  await client.create(Secret, { metadata: { namespace, name: 'password' }, stringData: { password: PASSWORD } });
  const mirrors = await Promise.all(
    [User, Role].map((kind) =>
      mirror(client, kind, namespace, ({ status }) => status?.state === 'CREATED' || undefined),
    ),
  );
  const [opensearchCluster, began] = [{ name: 'search' }, performance.now()];
  await timed(
    namesOf('declared', EACH),
    (name) =>
      client.create(User, {
        metadata: { namespace, name },
        spec: { opensearchCluster, passwordFrom: { name: 'password', key: 'password' } },
      }),
    (name) =>
      client.create(Role, {
        metadata: { namespace, name },
        spec: { opensearchCluster, indexPermissions: [{ indexPatterns: [`${name}-*`], allowedActions: ['read'] }] },
      }),
  );
  for (const until of mirrors) await until((seen) => seen.size === EACH);
  const declared = (performance.now() - began) / 1000;
  return [
    [`${2 * EACH} users and roles, directly (s)`, direct],
    ['As resources (s)', declared],
    ['Ratio', declared / direct, { atMost: 1.5 }],
    ['Peak memory (MiB)', peakMiB(pid)],
  ];
}
