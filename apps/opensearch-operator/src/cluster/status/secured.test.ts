import { expect, test } from 'vitest';
import { contextFixture, setFixture } from '../../context/cluster-context.fixture.ts';
import { SECURED } from '../../model/spec.fixture.ts';
import { securedOf } from './secured.ts';

const spec = { security: SECURED };
const password = (value) => ({ 'logs-admin-password': { username: 'admin', password: value } });
const sawDemoUsers = { conditions: [{ type: 'Secured', reason: 'DemoUsers' }] };

test.each([
  ['no pool', { spec, sets: [], pods: [] }, {}, ['Unknown', 'NoNodes']],
  ['TLS and a password', { spec, secrets: password('random') }, {}, [true, 'SecurityOn']],
  ['a secured spec over open nodes', { spec, sets: [setFixture()] }, {}, [false, 'SecurityOff']],
  [
    'TLS alone',
    { spec: { ...spec, general: { additionalConfig: { 'plugins.security.ssl_only': 'true' } } } },
    {},
    [false, 'TlsOnly'],
  ],
  ['admin/admin', { spec, secrets: password('admin') }, {}, [false, 'DefaultPassword']],
  ['a demo user', { spec }, { demoUsers: ['logstash'] }, [false, 'DemoUsers']],
  ['a demo user that could not be tested again', { spec, status: sawDemoUsers }, {}, [false, 'DemoUsers']],
  ['a demo user that has gone', { spec, status: sawDemoUsers }, { demoUsers: [] }, [true, 'SecurityOn']],
])('%s', async (_, context, result, expected) => {
  const { status, reason } = await securedOf(contextFixture(context), result);
  expect([status, reason]).toEqual(expected);
});
