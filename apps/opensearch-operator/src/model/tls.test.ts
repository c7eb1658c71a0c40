import { expect, test } from 'vitest';
import { specFixture } from './spec.fixture.ts';
import { certificateName, reloadsCertificates } from './tls.ts';

test.each([
  ['2.19.0', {}, false],
  ['2.19.1', {}, true],
  ['3.5.0', { enableHotReload: false }, false],
])('on %s with %j, hot reload is %s', (version, http, expected) => {
  expect(reloadsCertificates(specFixture({ general: { version }, security: { tls: { http } } }))).toBe(expected);
});

test.each([
  [{ generate: true }, 'logs-http-cert'],
  [{ secret: { name: 'mine' } }, 'logs-http-cert'],
  [{ secret: { name: 'logs-http-cert' } }, 'logs-http-cert-copy'],
])("with %j it writes %s, and never a user's Secret", (http, name) => {
  expect(certificateName(specFixture({ security: { tls: { http } } }), 'http')).toBe(name);
});
