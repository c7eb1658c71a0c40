// The subfolders of each source folder, top first. A folder may import only from rows below its own, and never from the
// loose files above it. Folders in one row do not import each other. ESLint enforces this; tests are exempt.
export const LAYERS = {
  'apps/olm/src': [
    'bench testing',
    'cli',
    'console mirror package-server packaging',
    'controllers',
    'packages',
    'resolver',
    'catalog',
    'bundle certificates',
    'model',
  ],
  'apps/olm/src/controllers': [
    'catalog-source copies csv install-plan olm-config operator operator-condition operator-group package-service subscription uninstall',
    'services takeover',
  ],
  'apps/olm/src/catalog': ['sources', 'readers', 'grpc', 'content'],
  'apps/olm/src/catalog/readers': ['registry templates', 'formats', 'files'],
  'apps/olm/page': ['installed catalog', 'operands', 'form', 'components', 'data'],

  'apps/opensearch-operator/src': [
    'plan packaging',
    'cluster objects',
    'snapshots',
    'context migration',
    'client model',
    'api',
  ],
  'apps/opensearch-operator/src/cluster': [
    'monitoring',
    'status',
    'backups',
    'validation',
    'bootstrap disruption dashboards zones recovery',
    'adoption security',
    'storage',
    'pools',
    'render rollout',
  ],

  'apps/cli-manager/src': ['cli', 'operator import', 'server', 'controllers', 'store', 'decisions', 'api'],
  'apps/cli-manager/src/controllers': ['cli-manager plugin'],
  'apps/cli-manager/src/decisions': ['operand', 'plugin registry'],

  'packages/framework/src': [
    'cli',
    'manager webhook dry-run',
    'operator',
    'controller',
    'apply',
    'status',
    'cache',
    'client',
    'pki queue http observability',
    'process',
    'core',
  ],
  'packages/framework/src/core': ['schema', 'api yaml', 'values'],
  'packages/cluster/src': ['real simulated k3s', 'addons control-plane images', 'lifecycle', 'tools', 'process'],
  'packages/devkit/src': ['up dev new import build plan why', 'packaging'],
  'e2e/src': ['bench console shipping', 'opensearch', 'integrity'],
};
