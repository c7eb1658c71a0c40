import { expect, test } from 'vitest';
import { packageOf } from '../../../testing/samples.fixture.ts';
import { CatalogBuilder } from '../../content/builder.ts';
import { FROM_CONFIG_MAP } from '../../content/limits.ts';
import { objectsOf } from '../../content/render.ts';
import { addConfigMap } from './config-map.ts';
import { packCatalog, PACKED_KEY } from './packed-catalog.ts';

async function read(packed, quota = FROM_CONFIG_MAP) {
  const fill = (builder) => addConfigMap(builder, { packages: '[]', [PACKED_KEY]: packed }, 'map');
  using catalog = await CatalogBuilder.build(fill, quota);
  return [catalog.problems, ...objectsOf(catalog)];
}

const objects = packageOf('w', ['1.0.0', '2.0.0']);

test('reads back what was packed', async () => {
  expect(await read(packCatalog(objects))).toEqual([[], ...objects]);
});

test.each([packCatalog(objects).slice(0, -20), 'not packed'])('a damaged key is no smaller catalog: %#', (packed) =>
  expect(read(packed)).rejects.toThrow(`map, key ${PACKED_KEY}: `),
);

test('the size limit counts what a key unpacks to', async () => {
  const packed = packCatalog(Array(3).fill({ schema: 'x', text: 'a'.repeat(2 ** 19) }));
  expect(packed.length).toBeLessThan(1000);
  await expect(read(packed, { ...FROM_CONFIG_MAP, bytes: 2 ** 20 })).rejects.toThrow('limit of 1 MiB');
});
