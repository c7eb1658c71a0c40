import { sourceFiles } from './sources.ts';

/** The versions of the tools in a standalone project. A test keeps them equal to the workspace's. */
export const TOOLS = { '@types/node': '24.19.5', typescript: '6.0.3', vite: '8.4.5', vitest: '5.1.2' };

const VERSION = '0.1.0';

/** Throws unless `name` can name an operator, and so a namespace, an image and an npm package too. */
export function checkName(name: string): void {
  if (!/^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name)) {
    throw new Error(
      `${JSON.stringify(name)} cannot name an operator. Use up to 63 lower-case letters, digits and dashes, ` +
        'starting with a letter and not ending with a dash, as in my-operator.',
    );
  }
  // Its manifests hold a namespace of its name, and deleting them deletes that namespace.
  if (/^(default|olm|kube-(system|public|node-lease))$/.test(name)) {
    throw new Error(`"${name}" cannot name an operator, since clusters have a namespace of that name. Choose another.`);
  }
}

/** The files of an operator that lives by itself. `tarballs` has the path of each `@ballast` package, within it. */
export function standaloneFiles(name: string, tarballs: Record<string, string>): Map<string, string> {
  const vendored = Object.entries(tarballs).map(([one, path]): [string, string] => [one, `file:${path}`]);
  const isRuntime = ([one]: [string, string]): boolean => one === '@ballast/framework';
  const manifest = {
    name,
    ...identity(),
    scripts: {
      ...scripts(name, { ballast: 'ballast', program: `dist/${name}.js` }),
      test: 'ballast exec vitest run',
      check: 'ballast exec tsc',
    },
    dependencies: Object.fromEntries(vendored.filter(isRuntime)),
    devDependencies: { ...Object.fromEntries(vendored.filter((entry) => !isRuntime(entry))), ...TOOLS },
  };
  return new Map(
    Object.entries({
      ...sourceFiles(name),
      'package.json': json(manifest),
      'README.md': readme(name) + STANDALONE_NOTES,
      'tsconfig.json': TSCONFIG,
      'vitest.config.js': VITEST_CONFIG,
      '.gitignore': 'node_modules/\ndist/\n',
    }),
  );
}

/** The files of an operator in `apps/` of Ballast's own workspace, whose packages are at `version`. */
export function workspaceFiles(name: string, version: string): Map<string, string> {
  const ballast = 'node ../../bin/ballast.js';
  const manifest = {
    name: `@ballast/${name}`,
    ...identity(),
    scripts: {
      ...scripts(name, { ballast, program: `../../dist/${name}.js` }),
      test: `${ballast} exec vitest run --root ../.. --project tests apps/${name}/`,
      check: `${ballast} exec tsc --project ../..`,
    },
    dependencies: { '@ballast/framework': version },
    devDependencies: { '@ballast/testkit': version },
    nx: {
      name,
      tags: ['type:app'],
      includedScripts: [],
      targets: {
        build: {
          command: `node scripts/bundle.js apps/${name}/src/main.ts dist/${name}.js`,
          outputs: [`{workspaceRoot}/dist/${name}.js`],
        },
        test: {},
      },
    },
  };
  return new Map(Object.entries({ ...sourceFiles(name), 'package.json': json(manifest), 'README.md': readme(name) }));
}

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

function identity(): Record<string, unknown> {
  return { version: VERSION, description: 'Keeps a ConfigMap for each Greeting', private: true, type: 'module' };
}

function scripts(name: string, { ballast, program }: { ballast: string; program: string }): Record<string, string> {
  const afterBuild = (command: string): string => `npm run --silent build && ${ballast} ${command}`;
  return {
    dev: `${ballast} dev`,
    build: `${ballast} build --output ${program}`,
    manifests: afterBuild(`manifests ${program} --output deploy`),
    image: afterBuild(`image ${program}`),
    bundle: afterBuild(`bundle ${program} --output bundle --image localhost/ballast/${name}:$npm_package_version`),
    release: afterBuild(`release ${program} --catalog ${name}-catalog`),
  };
}

const readme = (name: string): string => `# ${name}

A Kubernetes operator, built on Ballast. \`src/greeting.ts\` defines its resource, and \`src/operator.ts\` reconciles it.

\`\`\`sh
npm install
npm test        # on a real API server
npm run check   # types
npm run dev     # runs it on a local control plane, and restarts it on each save
\`\`\`

\`npm run dev\` never uses your current kube context. For a cluster of yours: \`npm run dev -- --kubeconfig FILE\`.

To add to it, run \`npx ballast new resource KIND\`, \`controller KIND\` or \`webhook KIND\`.

## Shipping it

\`\`\`sh
npm run image -- --tag REGISTRY/${name}:${VERSION}   # builds and pushes, with no Docker daemon
npm run manifests -- --registry REGISTRY   # CRD, RBAC and Deployment, in deploy/
kubectl apply --server-side -f deploy/${name}/crds -f deploy/${name}/namespaces.yaml
kubectl apply -k deploy/${name}
\`\`\`

For OLM, \`npm run release -- --registry REGISTRY\` pushes the image, its bundle, and \`REGISTRY/${name}-catalog:latest\`
for a CatalogSource. \`npm run bundle -- --image IMAGE\` only writes \`bundle/\`.
`;

const STANDALONE_NOTES = `
## What it needs

Node 20.19 or later, and [micromamba](https://mamba.readthedocs.io) or conda, with which the scripts fetch Node 24 and
the Kubernetes servers into \`~/.cache/ballast\`. Without one, put Node 24, \`etcd\`, \`kube-apiserver\` and
\`kube-controller-manager\` on PATH. On a Node before 24, npm's \`EBADENGINE\` warnings do no harm.

Commit \`vendor/\`: it holds the \`@ballast\` packages, which never come from a registry.
`;

const TSCONFIG = `{
  "compilerOptions": {
    "target": "es2024",
    "lib": ["es2025", "esnext.disposable", "esnext.array"],
    "module": "nodenext",
    "types": ["node"],
    "strict": true,
    "noUncheckedIndexedAccess": true,
    "erasableSyntaxOnly": true,
    "verbatimModuleSyntax": true,
    "allowImportingTsExtensions": true,
    "resolveJsonModule": true,
    "skipLibCheck": true,
    "noEmit": true
  },
  "include": ["src"]
}
`;

const VITEST_CONFIG = `import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // The first run fetches the Kubernetes servers.
    hookTimeout: 600_000,
    testTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
`;
