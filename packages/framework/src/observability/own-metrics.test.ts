import { Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { defineCounter, defineGauge, defineHistogram } from './own-metrics.ts';

const seriesIn = async (registry) => (await registry.metrics()).split('\n').filter((line) => /^\w/.test(line));

test('each registry has its own counts', async () => {
  const Calls = defineCounter({ name: 'calls_total', help: 'Calls' });
  const [first, second] = [new Registry(), new Registry()];
  Calls.instrumentIn(first).inc({});
  Calls.instrumentIn(first).inc({}, 2);
  Calls.instrumentIn(second);
  expect([await seriesIn(first), await seriesIn(second)]).toEqual([['calls_total 3'], ['calls_total 0']]);
});

test.each([
  [defineCounter, 'inc'],
  [defineGauge, 'set'],
  [defineHistogram, 'observe'],
])('remove drops the series that have the given labels, and no other: %#', async (define, record) => {
  const registry = new Registry();
  const instrument = define({ name: 'size', help: 'Size', labels: ['name', 'part'] }).instrumentIn(registry);
  const left = async () => [...new Set((await registry.metrics()).match(/name="\w",part="\w"/g))];
  const labels = {};
  for (const [name, part] of ['ax', 'ay', 'bx', 'by']) instrument[record](Object.assign(labels, { name, part }), 1);
  instrument.remove({ name: 'a', uid: 'no label' });
  instrument.remove({ nmae: 'b' });
  instrument.remove({ name: undefined });
  expect(await left()).toEqual(['name="b",part="x"', 'name="b",part="y"']);
  instrument.remove({ part: 'x', name: 'b' });
  expect(await left()).toEqual(['name="b",part="y"']);
});

test.each([
  [{ name: 'my-size' }, 'write "my-size" in letters'],
  [{ labels: ['a.b'] }, 'write "a.b" in letters'],
  [{ name: 'workqueue_depth' }, "that prefix is the framework's"],
  [{ help: '' }, 'say in help'],
])('%j is refused', (change, message) => {
  expect(() => defineGauge({ name: 'size', help: 'Size', ...change })).toThrow(message);
});
