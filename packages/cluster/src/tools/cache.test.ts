import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { cached } from './cache.ts';
import { program, registryProgram } from './programs.ts';

let cache;
beforeEach(() => {
  cache = mkdtempSync(join(tmpdir(), 'cache-'));
  vi.stubEnv('BALLAST_CACHE', cache);
  vi.spyOn(console, 'error').mockImplementation(() => {});
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(cache, { recursive: true });
});

test('a folder is filled once, however many ask at a time', async () => {
  const fill = vi.fn(async (folder) => mkdirSync(folder));
  await Promise.all([1, 2, 3].map(() => cached('tool', 'a tool', fill)));
  expect(fill).toHaveBeenCalledOnce();
});

test('what a killed process left, lock included, does not count', async () => {
  mkdirSync(join(cache, 'tool'));
  writeFileSync(join(cache, 'tool', 'half'), '');
  symlinkSync(String(spawnSync('true').pid), join(cache, 'tool.lock'));
  expect(readdirSync(await cached('tool', 'a tool', async (folder) => mkdirSync(folder)))).toEqual(['.complete']);
});

test('a program in KUBEBUILDER_ASSETS is used as it is', async () => {
  writeFileSync(join(cache, 'etcd'), '', { mode: 0o755 });
  vi.stubEnv('KUBEBUILDER_ASSETS', cache);
  expect(await program('etcd')).toBe(join(cache, 'etcd'));
});

test('a program that cannot be fetched gets a message that says how to get it', async () => {
  vi.stubEnv('PATH', cache);
  vi.stubEnv('HOME', cache);
  vi.stubEnv('KUBEBUILDER_ASSETS', '');
  await expect(program('etcd')).rejects.toThrow('Missing: etcd. Put it on PATH, or install micromamba');
  await expect(registryProgram()).rejects.toThrow('packages: docker-registry');
});
