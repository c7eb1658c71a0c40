// Plain folders stand in for cgroups, so `cgroup.subtree_control` holds the last request that was written to it.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { NodeCgroup, removeNodeCgroup } from './node-cgroup.ts';

async function startOn(active, neighbour = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'cgroups-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const root = join(folder, 'root');
  const subtree = join(root, 'cgroup.subtree_control');
  mkdirSync(join(root, 'theirs'), { recursive: true });
  writeFileSync(subtree, active);
  await NodeCgroup.create(folder, root);
  for (const [file, text] of Object.entries(neighbour)) writeFileSync(join(root, 'theirs', file), text);
  const cgroups = () => readdirSync(root).filter((name) => !name.startsWith('cgroup.'));
  const own = join(root, cgroups()[0]);
  return { own, cgroups, request: () => readFileSync(subtree, 'utf8'), remove: () => removeNodeCgroup(folder, root) };
}

test.each([
  ['cpu io memory pids\n', 'cpu io memory pids\n'],
  ['cpuset memory pids\n', '+cpu'],
  ['\n', '+cpu +memory'],
])('a root that hands down %j is left with %j', async (active, request) => {
  expect((await startOn(active)).request()).toBe(request);
});

test("the node's cgroups go, with a root that needed no change untouched", async () => {
  const node = await startOn('cpu memory');
  mkdirSync(join(node.own, 'k8s.io', 'container', 'nested'), { recursive: true });
  await node.remove();
  expect(node.cgroups()).toEqual(['theirs']);
  expect(node.request()).toBe('cpu memory');
});

test.each([
  ['memory', { 'cpu.max': 'max 100000\n', 'cpu.weight': '100\n', 'memory.max': '4096\n' }, '-cpu'],
  ['memory', { 'cpu.max': '50000 100000\n' }, '+cpu'],
  ['memory', { 'cpu.weight': '20\n' }, '+cpu'],
  ['cpu', { 'memory.max': 'max\n', 'memory.low': '0\n' }, '-memory'],
  ['cpu', { 'memory.max': '4096\n' }, '+memory'],
])('where only %s was on, and a neighbour has %j by the end, the last request is %s', async (active, files, last) => {
  const node = await startOn(active, files);
  await node.remove();
  expect(node.request()).toBe(last);
});

test('after a restart of the machine, no controller is switched off', async () => {
  const node = await startOn('memory');
  rmSync(node.own, { recursive: true });
  await node.remove();
  expect(node.request()).toBe('+cpu');
});
