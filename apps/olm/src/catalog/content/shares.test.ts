import { expect, test } from 'vitest';
import { packageOf } from '../../testing/samples.fixture.ts';
import { CatalogBuilder } from './builder.ts';
import { FROM_REMOTE } from './limits.ts';
import { ByteBudget } from './memory.ts';
import { shareOf, TenantsPool } from './shares.ts';

const MIB = 2 ** 20;

test.each([
  [{}, 512, undefined],
  [{}, 513, 'The catalogs of namespace team together pass the limit of 512 MiB of disk space'],
  [{ team: 500 }, 13, 'of namespace team'],
  [{ a: 512 }, 256, undefined],
  [{ a: 512 }, 257, 'The catalogs of all tenants together pass the limit of 768 MiB'],
  [{ a: 512, b: 256 }, 4, undefined],
  [{ a: 512, b: 256 }, 5, 'of all tenants'],
])('of 1024 MiB, beside %j, a tenant asks for %d: %s', (held, wanted, refusal) => {
  const pool = new TenantsPool(new ByteBudget(undefined), 1024 * MIB, 'disk space');
  for (const [namespace, size] of Object.entries(held)) pool.of(namespace).reserve(size * MIB);
  const reserve = () => pool.of('team').reserve(wanted * MIB);
  if (refusal) expect(reserve).toThrow(refusal);
  else expect(reserve).not.toThrow();
});

test('tenants that take all the disk they can leave room for a small tenant and for the global catalogs', async () => {
  const build = (namespace) =>
    CatalogBuilder.build((builder) => packageOf('a', ['1.0.0']).forEach((one) => builder.add(one, 'a.json')), {
      ...FROM_REMOTE,
      share: shareOf(namespace),
    });
  using taken = new DisposableStack();
  for (let index = 0; index < 50; index++) {
    const space = taken.use(new ByteBudget(shareOf(`greedy-${index}`).disk));
    expect(() => {
      for (;;) space.reserve(4 * MIB);
    }).toThrow('of disk space');
  }
  await expect(build('greedy-0')).rejects.toThrow('a.json: The catalogs of namespace greedy-0 together pass');
  expect(taken.use(await build('small')).packages.size).toBe(1);
  taken.use(new ByteBudget(shareOf('olm').disk)).reserve(2048 * MIB);
  taken.dispose();
  (await build('greedy-0'))[Symbol.dispose]();
});
