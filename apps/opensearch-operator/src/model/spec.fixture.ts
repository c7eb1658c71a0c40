export function poolFixture(fields = {}) {
  return { component: 'nodes', replicas: 3, roles: ['cluster_manager', 'data'], ...fields };
}

/** A valid cluster of one pool, with these differences. */
export function specFixture({ general = {}, pool = {}, ...rest } = {}) {
  return {
    name: 'logs',
    namespace: 'default',
    general: { serviceName: 'search', version: '2.19.1', httpPort: 9200, setVMMaxMapCount: false, ...general },
    nodePools: [poolFixture(pool)],
    ...rest,
  };
}

export const OPEN = { tls: { http: { enabled: false } } };
export const SECURED = { tls: { transport: { generate: true }, http: { generate: true } } };
