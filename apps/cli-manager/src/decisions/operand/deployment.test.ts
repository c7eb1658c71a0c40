import { expect, test } from 'vitest';
import { deploymentOf } from './deployment.ts';

test.each([
  ['Debug', {}, { args: expect.arrayContaining(['-v=4']), env: [] }],
  [
    'Normal',
    { proxy: { httpsProxy: 'http://a:$(B)@p' } },
    { env: [{ name: 'HTTPS_PROXY', value: 'http://a:$$(B)@p' }] },
  ],
  [
    '',
    { servingInfo: { minTLSVersion: 'VersionTLS13' } },
    { args: expect.arrayContaining(['--tls-min-version=TLSv1.3']) },
  ],
])('the log level "%s" and %j reach the container', (logLevel, config, expected) => {
  const { spec } = deploymentOf({ spec: { logLevel } }, { replicas: 2, ...config }, { image: 'operand:1' });
  expect(spec.template.spec.containers[0]).toMatchObject(expected);
});

test.each([
  [undefined, undefined],
  [
    ['a', 'b'],
    [{ name: 'a' }, { name: 'b' }],
  ],
])('the pull secrets %j reach the pod', (imagePullSecrets, expected) => {
  const { spec } = deploymentOf({ spec: { logLevel: '' } }, { replicas: 2 }, { image: 'operand:1', imagePullSecrets });
  expect(spec.template.spec.imagePullSecrets).toEqual(expected);
});
