import { expect, test } from 'vitest';
import { podFixture } from '../context/cluster-context.fixture.ts';
import { askedMode, runningMode } from './security-mode.ts';
import { OPEN, poolFixture, SECURED, specFixture } from './spec.fixture.ts';

const off = { env: [{ name: 'DISABLE_SECURITY_PLUGIN', value: 'TRUE' }] };

test.each([
  [undefined, {}],
  [undefined, { security: { tls: { transport: { generate: true } } } }],
  [undefined, { nodePools: [poolFixture(), poolFixture(off)] }],
  ['on', { security: SECURED }],
  ['off', { security: OPEN }],
  ['off', { security: SECURED, pool: off }],
])('the spec asks for %s with %j', (mode, fields) => {
  expect(askedMode(specFixture(fields))).toBe(mode);
});

const [secured, open] = [SECURED, OPEN].map((security) => podFixture(0, { fields: { security } }));
const original = (...paths) => ({
  spec: {
    containers: [{ name: 'opensearch', volumeMounts: paths.map((path) => ({ mountPath: `/home/config/${path}` })) }],
  },
});

test.each([
  [undefined, 'no pods', []],
  ['on', 'our secured pod', [secured]],
  ['off', 'our open pod', [open]],
  ['on', 'pools that differ', [open, secured]],
  ['on', "the original's with TLS", [original('opensearch.yml', 'tls-transport', 'tls-http')]],
  ['plainHttp', "the original's with transport TLS", [original('opensearch.yml', 'tls-transport')]],
  ['off', "the original's with settings alone", [original('opensearch.yml')]],
  ['demo', "the original's with no settings", [original()]],
])('the running mode is %s for %s', (mode, _, pods) => {
  expect(runningMode(pods)).toBe(mode);
});
