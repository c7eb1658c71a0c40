import { expect, test } from 'vitest';
import { tokenUrlOf } from './token.ts';

const [REALM, OWN] = ['https://auth.example.com/t', 'repository:a/b:pull,push'];

test.each([
  [`Bearer realm="${REALM}"`, 'host', [OWN]],
  [`Bearer realm="${REALM}",service="s",scope="repository:a/b:pull"`, 's', [OWN]],
  [`bearer Realm=${REALM}, Service = s`, 's', [OWN]],
  [`Basic realm="a Bearer b", Bearer realm="${REALM}",service="s", Other service="t"`, 's', [OWN]],
  [`Bearer realm="${REALM}",scope="repository:a/b:push,pull repository:c:pull"`, 'host', [OWN, 'repository:c:pull']],
  [`Bearer realm="${REALM}",scope="aws"`, 'host', ['aws', OWN]],
])('the challenge %s', (header, service, scopes) => {
  const { origin, pathname, searchParams } = tokenUrlOf(header, 'host', [OWN]);
  expect([origin + pathname, searchParams.get('service'), searchParams.getAll('scope')]).toEqual([
    REALM,
    service,
    scopes,
  ]);
});

test('a Basic challenge names no token server', () => {
  expect(tokenUrlOf(`Basic realm="${REALM}",service="ecr.amazonaws.com"`, 'host', [OWN])).toBeUndefined();
});
