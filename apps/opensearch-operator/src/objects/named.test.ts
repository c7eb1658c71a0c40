import { jsonEqual } from '@ballast/framework';
import { expect, test } from 'vitest';
import { named } from './named.ts';

const handler = named({
  collection: '/things',
  ownership: 'existing',
  nameField: 'thingName',
  nameOf: ({ spec }) => spec.name,
  bodyOf: () => ({ value: 'declared' }),
  remoteIn: (content) => ({ content }),
  matches: jsonEqual,
});

/** What an operation stores in status and sends to OpenSearch, in order. */
async function effectsOf(operation, existing, value) {
  const effects = [];
  const call = async (_, { method }) => {
    if (method) effects.push(method);
    return { status: value ? 200 : 404, body: { value } };
  };
  const status = { set: (fields) => effects.push(`existing=${fields.existing}`), save() {} };
  const object = { metadata: { name: 'a' }, spec: {}, status: { existing } };
  await handler[operation](object, { status, opensearch: { call }, serialized: (_, work) => work() });
  return effects;
}

test.each([
  ['sync', 'a new thing', undefined, undefined, ['existing=false', 'PUT']],
  ['sync', 'one that was there before', undefined, 'theirs', ['existing=true']],
  ['sync', 'an ignored one that has gone', true, undefined, []],
  ['sync', 'our own, unchanged', false, 'declared', []],
  ['sync', 'our own, drifted', false, 'edited', ['existing=false', 'PUT']],
  ['remove', 'our own', false, 'declared', ['DELETE']],
  ['remove', 'one that was there before', true, 'theirs', []],
  ['remove', 'one whose owner is not known', undefined, 'theirs', []],
])('%s of %s', async (operation, _, ...[existing, value, effects]) => {
  expect(await effectsOf(operation, existing, value)).toEqual(effects);
});

test.each([
  ['logs-*', {}, 'no * or comma'],
  ['a,b', {}, 'no * or comma'],
  ['..', {}, 'no * or comma'],
  ['new', { thingName: 'old' }, 'cannot be changed'],
])('refuses the name %s', (name, status, words) => {
  expect(handler.problemWith({ metadata: {}, spec: { name }, status })).toContain(words);
});
