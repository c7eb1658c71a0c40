import { expect, test } from 'vitest';
import { contextFixture, setFixture } from '../../context/cluster-context.fixture.ts';
import { dataPathChanges } from './data-path.ts';

const file = (text) => ({ 'logs-config': { data: { 'opensearch.yml': text } } });
const path = (value) => ({ general: { additionalConfig: { 'path.data': value } } });

test.each([
  ['nothing changes', {}, file('a: b'), undefined],
  ['path.data is set', path('/other'), file(''), 'set path.data back'],
  [
    'it is set by a variable',
    { pool: { env: [{ name: 'path.data', value: '/other' }] } },
    file(''),
    'set path.data back',
  ],
  ['it is set to where the data is', path('/usr/share/opensearch/data'), file(''), undefined],
  ['it is removed', {}, file('path.data: /other'), 'its data is in /other'],
  ['it stays', path('/other'), file('path.data: /other'), undefined],
  ['the home moves', { general: { opensearchHome: '/opt' } }, file(''), 'opensearchHome'],
  ['the home moves with the image', { general: { opensearchHome: '/opt', image: 'mine:1' } }, file(''), undefined],
])('%s', async (_, spec, configMaps, words) => {
  const changes = await dataPathChanges(contextFixture({ spec, configMaps, sets: [setFixture()] }));
  expect(changes).toEqual(words ? [expect.stringContaining(words)] : []);
});
