import { expect, test } from 'vitest';
import { proxyFor } from './proxy.ts';

test.each([
  ['api.example.test', '', true],
  ['127.0.0.1', '', false],
  ['api.example.test', 'other.test, example.test', false],
  ['api.example.test', '.example.test', false],
  ['api.example.test', 'ample.test', true],
  ['api.example.test', 'api.example.test:6443', false],
  ['api.example.test', 'api.example.test:443', true],
  ['192.0.2.7', '192.0.2.0/24', false],
  ['192.0.2.7', '*', false],
])('%s with NO_PROXY=%s uses the proxy: %s', (host, NO_PROXY, proxied) => {
  expect(proxyFor({ host, port: 6443 }, { HTTPS_PROXY: 'proxy', NO_PROXY }) === 'proxy').toBe(proxied);
});
