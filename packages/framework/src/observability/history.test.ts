import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { History } from './history.ts';

const query = (name) => ({ kind: 'Widget.example.com', key: `tenant/${name}` });
const edited = {
  controller: 'widget',
  causes: ['itself changed: spec.size'],
  writes: ['ConfigMap a/b'],
  outcome: 'done',
};
const quiet = { ...edited, causes: ['resync'], writes: [] };
const add = (history, name, story, at = 1) =>
  history.add(query(name), story, { at, ms: 1, isRoutine: story === quiet });

test('a hot object keeps its last ten, says how many went, and pushes out no other', () => {
  const history = new History();
  add(history, 'calm', edited);
  for (let at = 1; at <= 20_000; at++) add(history, 'hot', edited, at);
  expect(history.about(query('hot'))).toMatchObject({ dropped: 19_990, runs: { length: 10, 9: { at: 20_000 } } });
  expect(history.about(query('calm'))).toMatchObject({ dropped: 0, droppedUntil: undefined, runs: { length: 1 } });
});

test('reconciles that are alike and write nothing take one place', () => {
  const history = new History();
  add(history, 'polled', edited);
  for (let at = 1; at <= 100; at++) add(history, 'polled', quiet, at);
  expect(history.about(query('polled')).runs).toMatchObject([{ count: 1 }, { count: 100, at: 100 }]);
});

test('a resync of 50,000 objects leaves the one that was edited, and says that it dropped others', () => {
  const history = new History();
  add(history, 'edited', edited);
  for (let at = 1; at <= 50_000; at++) add(history, at, quiet, at);
  expect(history.about(query('edited')).runs).toHaveLength(1);
  expect(history.about(query(1)).runs).toEqual([]);
  expect(history.about(query(1)).droppedUntil).toBeGreaterThan(49_000);
});

test('50,000 objects take less than 640 KiB', () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const used = () => (collect(), collect(), process.memoryUsage().heapUsed);
  const [history, before] = [new History(), used()];
  for (let at = 0; at < 50_000; at++) add(history, at, at % 2 ? quiet : edited, Date.now());
  const bytes = used() - before;
  expect(bytes).toBeLessThan(640 * 1024);
  expect(history.about(query(49_000)).runs).toHaveLength(1);
});
