import { expect, test } from 'vitest';
import { catalogOf, packageOf } from '../testing/samples.fixture.ts';
import { optionsFor, UnreadableCatalogError } from './subscription-options.ts';

const at = (version) => ({ name: `a.v${version}`, version });

async function options({ installed, loadError, ...fields }) {
  const catalog = await catalogOf(packageOf('a', ['1.0.0', '2.0.0', '3.0.0']));
  const source = { name: 'main', namespace: 'olm', catalog, loadError };
  return optionsFor({ packageName: 'a', ...fields }, source, installed).map(({ bundle }) => bundle.version);
}

test.each([
  [{}, ['3.0.0', '2.0.0', '1.0.0']],
  [{ startingCSV: 'a.v2.0.0' }, ['2.0.0']],
  [{ installed: at('1.0.0') }, ['2.0.0']],
  [{ installed: at('3.0.0') }, []],
  [{ last: at('2.0.0'), startingCSV: 'a.v1.0.0' }, ['2.0.0']],
  [{ last: at('1.5.0') }, ['2.0.0', '3.0.0']],
  [{ last: at('2.0.0'), loadError: 'down' }, ['2.0.0']],
])('%j may take %j', async (fields, versions) => {
  expect(await options(fields)).toEqual(versions);
});

test('a deleted CSV never comes back at a lower version', async () => {
  await expect(options({ last: at('4.0.0') })).rejects.toThrow('neither that nor a later version');
});

test.each([{ packageName: 'b' }, { channel: 'fast' }, { startingCSV: 'a.v9.0.0' }, { last: at('1.5.0') }])(
  '%j is unknown, and not missing, while its catalog cannot be read',
  async (fields) => {
    await expect(options({ ...fields, loadError: 'down' })).rejects.toThrow(UnreadableCatalogError);
  },
);
