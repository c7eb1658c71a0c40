// A made-up operator whose one kind has a field of each sort that a form can get wrong.
import { describeField as field } from '@ballast/framework';
import { beforeAll, expect } from 'vitest';
import { useBrowser } from './browser.fixture.ts';
import { useOlm } from './site.fixture.ts';

const GROUP = 'farm.example.com';
export const Barn = {
  apiVersion: `${GROUP}/v1`,
  group: GROUP,
  version: 'v1',
  kind: 'Barn',
  plural: 'barns',
  namespaced: true,
};
export const BARNS = `/operators/default/barns.v1/barns.${GROUP}`;

export const pool = (component, nodes = 3) => ({ component, nodes });
export const nodesOf = (page, number) => page.field('Nodes', page.named('group', `Pools ${number}`));
export const conflictIn = (page, field) => page.named('radiogroup', `Conflict in ${field}`);
export const hasFocus = (control) => expect.poll(() => control.evaluate((one) => one.matches(':focus'))).toBe(true);

const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const group = (properties, ...required) => ({ type: 'object', properties, required });
const list = (items, more) => ({ type: 'array', items, ...more });
const spec = group({
  port: { ...integer, format: 'int32' },
  count: { ...integer, format: 'int64' },
  ratio: { type: 'number' },
  surge: { 'x-kubernetes-int-or-string': true },
  note: text,
  code: text,
  swept: { type: 'boolean' },
  resources: anything,
  extras: anything,
  secret: group({ name: { ...text, default: '' } }),
  pools: list(group({ component: text, nodes: { ...integer, maximum: 9 } })),
  doors: list(group({ side: text, width: integer }, 'side'), {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['side'],
  }),
  limits: list(group({ conditions: list(text), max: integer }, 'conditions')),
  args: list(text),
  settings: { type: 'object', additionalProperties: text },
});
const openAPIV3Schema = group({ spec, status: anything });
const crd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `barns.${GROUP}` },
  spec: {
    group: GROUP,
    scope: 'Namespaced',
    names: { kind: 'Barn', plural: 'barns' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
  },
};
const owned = {
  name: crd.metadata.name,
  version: 'v1',
  kind: 'Barn',
  specDescriptors: [
    field('note', 'Note', ['text']),
    field('code', 'Code', ['password']),
    field('resources', 'Resources', ['resourceRequirements']),
  ],
  actionDescriptors: [{ path: 'swept', displayName: 'Sweep' }],
};
const csv = {
  apiVersion: 'operators.coreos.com/v1alpha1',
  kind: 'ClusterServiceVersion',
  metadata: { namespace: 'default', name: 'barns.v1' },
  spec: {
    displayName: 'Barn Operator',
    version: '1.0.0',
    install: { strategy: 'deployment', spec: { deployments: [] } },
    customresourcedefinitions: { owned: [owned] },
  },
};

/** Gives `edit`, which stores a Barn and opens its editor, or with `view` its page. */
export function useBarns() {
  const { cluster, startConsole } = useOlm();
  const open = useBrowser();
  let [address, count] = ['', 0];
  beforeAll(async () => {
    await cluster.apply(crd, csv);
    address = await startConsole();
  });

  async function edit(spec, { metadata, status, view = false } = {}) {
    const { client } = cluster;
    const ref = { namespace: 'default', name: `barn-${++count}` };
    await client.create(Barn, { metadata: { ...ref, ...metadata }, spec, status });
    const permissions = ['clipboard-read', 'clipboard-write'];
    const page = await open(address, `${BARNS}/${ref.name}${view ? '' : '/edit'}?namespace=default`, { permissions });
    await page.named('button', view ? 'Delete' : 'Save').waitFor();
    const stored = () => client.get(Barn, ref);
    return {
      page,
      ref,
      stored,
      patch: (patch) => client.patch(Barn, ref, patch),
      async recreate(next) {
        await client.delete(Barn, ref);
        await client.create(Barn, { metadata: ref, spec: next });
      },
      /** Gives the spec that is stored after the save. */
      async save(submit = () => page.press('Save')) {
        await submit();
        await page.named('heading', ref.name).waitFor();
        return (await stored()).spec;
      },
      async paste(control, pasted) {
        await control.focus();
        await page.evaluate((all) => navigator.clipboard.writeText(all), pasted);
        await page.keyboard.press('Control+V');
      },
    };
  }
  return {
    cluster,
    edit,
    /** With a `context`, it starts a console for that user. */
    open: async (path, context) => open(context ? await startConsole(context) : address, path),
  };
}
