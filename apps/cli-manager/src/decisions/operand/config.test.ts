import { expect, test } from 'vitest';
import { configOf } from './config.ts';

const proxy = { httpProxy: 'http://observed', noProxy: 'x' };
const configWith = (overrides) =>
  configOf({ spec: { externalURL: 'https://spec', unsupportedConfigOverrides: overrides } }, { proxy });

test.each([
  [undefined, { replicas: 2, externalURL: 'https://spec', proxy }, []],
  [{ replicas: 3, externalURL: 'https://over' }, { replicas: 3, externalURL: 'https://over' }, []],
  [{ proxy: { httpProxy: 'http://over' } }, { proxy: { httpProxy: 'http://over', noProxy: 'x' } }, []],
  [{ proxy: null }, { proxy: undefined }, []],
  [{ colour: 1, proxy: { shade: 2 } }, { proxy }, ['colour', 'proxy.shade']],
])('the overrides %j give %j, and %j have no effect', (overrides, config, unknown) => {
  expect(configWith(overrides)).toMatchObject({ config, unknown });
});

test.each([
  ['spec.unsupportedConfigOverrides.replicas', () => configWith({ replicas: -1 })],
  ['spec.observedConfig.proxy', () => configOf({ spec: {} }, { proxy: 1 })],
])('a bad %s is named', (field, read) => {
  expect(read).toThrow(field);
});
