// Writes the framework's built-in kinds from a local API server's discovery. Run it after a change of KUBERNETES_VERSION.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { startControlPlane } from '../packages/cluster/src/index.ts';
import { Discovery } from '../packages/framework/src/index.ts';
import { NOTES, SINCE } from './kind-notes.js';
import { root } from './workspace.js';

const MODELS = '@kubernetes/client-node/dist/gen/models';
const OUTPUT = join(root, 'packages/framework/src/core/api/built-in-kinds.ts');

const capitalised = (word) => word[0].toUpperCase() + word.slice(1);
/** As client-node names a model that two groups have, such as `EventsV1Event`. */
const fullName = ({ group, version, kind }) => capitalised(group.split('.')[0] || 'core') + capitalised(version) + kind;

function modelOf(kind) {
  const names = [fullName(kind), capitalised(kind.version) + kind.kind];
  const model = names.find((name) => existsSync(join(root, 'node_modules', MODELS, `${name}.d.ts`)));
  if (!model) throw new Error(`client-node has no model of ${kind.apiVersion} ${kind.kind}. Upgrade it.`);
  return model;
}

function declarationOf([name, served]) {
  const { group, version, kind, plural, namespaced, apiVersion } = served;
  if (!NOTES[name]) throw new Error(`${name} is new. Describe it in scripts/kind-notes.js, and say since when.`);
  const since = SINCE[name] ? ` Before Kubernetes 1.${SINCE[name]} it is not served: see \`optional\`.` : '';
  const facts = `In \`${apiVersion}\`${namespaced ? '' : ', cluster-scoped'}.${since}`;
  const isShort = NOTES[name].length + facts.length < 112;
  const names = [group, version, kind, plural].map((text) => `'${text}'`);
  const [maker, model] = [namespaced ? 'namespaced' : 'clusterScoped', `models.${modelOf(served)}`];
  return [
    isShort ? `/** ${NOTES[name]} ${facts} */` : `/**\n * ${NOTES[name]}\n * ${facts}\n */`,
    // Without the annotation, its declaration would spell out the whole model.
    `export const ${name}: ${capitalised(maker)}<${model}> = /* @__PURE__ */ ${maker}(${names});`,
    `export type ${name} = ObjectOf<typeof ${name}>;\n`,
  ].join('\n');
}

const cluster = await startControlPlane();
const kinds = await new Discovery(cluster.client).allKinds().finally(() => cluster.stop());
// Of two kinds with one name, the first in discovery keeps it, as in kubectl.
const named = new Map();
for (const kind of kinds) named.set(named.has(kind.kind) ? fullName(kind) : kind.kind, kind);
const source = [
  "// Written by scripts/generate-kinds.js from an API server's discovery. Do not edit.",
  `import type * as models from '${MODELS}/all.js';`,
  "import { type ClusterScoped, clusterScoped, type Namespaced, namespaced } from './built-in.ts';",
  "import type { ObjectOf } from './kind.ts';\n",
  ...[...named].sort(([a], [b]) => (a < b ? -1 : 1)).map(declarationOf),
].join('\n');
writeFileSync(OUTPUT, await format(source, { ...(await resolveConfig(OUTPUT)), filepath: OUTPUT }));
