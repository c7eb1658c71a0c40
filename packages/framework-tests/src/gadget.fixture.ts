import {
  conditionsSchema,
  defineController,
  defineOperator,
  defineResource,
  findCondition,
  z,
} from '@ballast/framework';
import { Event } from '@ballast/framework/kinds';
import { expect, onTestFinished } from 'vitest';

export const Gadget = defineResource({
  group: 'test.example.com',
  version: 'v1',
  kind: 'Gadget',
  spec: z.object({ size: z.int().min(1), colour: z.string().default('grey') }),
  status: z
    .object({ note: z.string(), theirs: z.string(), observedGeneration: z.int(), conditions: conditionsSchema })
    .partial(),
});

let operators = 0;

/** Runs one Gadget controller, as an operator of its own that watches a namespace of its own. */
export async function runGadgets(cluster, controller, options = {}) {
  const namespace = await cluster.namespace();
  const operator = defineOperator({
    name: `gadgets-${++operators}`,
    controllers: [defineController({ for: Gadget, ...controller })],
  });
  const start = () => cluster.run(operator, { namespaces: [namespace], ...options });
  const ref = { namespace, name: 'one' };
  const kind = controller.for ?? Gadget;
  const read = (name = 'one') => cluster.client.get(kind, { namespace, name });
  return {
    namespace,
    ref,
    start,
    read,
    running: await start(),
    create: (name = 'one', spec = { size: 1 }, labels) =>
      cluster.client.create(kind, { metadata: { namespace, name, labels }, spec }),
    condition: (type, name) => expect.poll(async () => findCondition(await read(name), type)),
    warnings: async () => (await cluster.client.list(Event, { namespace })).filter(({ type }) => type === 'Warning'),
  };
}

/** What a running operator's controllers have logged at one level. */
export function logsOf(running, level) {
  return running.logs.map((line) => JSON.parse(line)).filter((entry) => entry.level === level && entry.controller);
}

/** A signal that aborts when the test ends. */
export function testSignal() {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  return controller.signal;
}
