import { expect, test } from 'vitest';
import { secretRefusal } from './secret-policy.ts';

test.each([
  ['login', undefined, true],
  ['home/login', undefined, true],
  ['team/login', undefined, false],
  ['team/login', { secretNamespaces: ['team'] }, true],
  ['team/login', { secretNamespaces: ['team-b'] }, false],
  ['team/login', { pullSecrets: ['team/login'] }, true],
  ['team/other', { pullSecrets: ['team/login'] }, false],
  ['team/login', { pullSecrets: ['login'] }, false],
])('a Plugin may name %s under %j: %s', (name, registries, allowed) => {
  const refusal = secretRefusal(name, 'spec.platforms[0]', { registries }, 'home');
  expect(refusal).toEqual(allowed ? undefined : expect.stringContaining('spec.registries.secretNamespaces'));
});
