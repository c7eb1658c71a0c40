import { expect, test } from 'vitest';
import { ApiError } from '../client/api-error.ts';
import { ConfigMap } from '../core/api/kinds.ts';
import { TerminalError } from '../core/values/errors.ts';
import { History } from '../observability/history.ts';
import { describeChange } from './change-words.ts';
import { Tracer } from './tracer.ts';

const object = (fields, metadata) => ({ kind: 'Secret', ...fields, metadata: { name: 'a', uid: '1', ...metadata } });
const owns = (manager, fieldsV1) => ({ manager, fieldsV1 });
const owners = [owns('helm', { 'f:data': { 'f:a': {} }, 'f:list': {} }), owns('vault', { 'f:data': { 'f:b': {} } })];

test.each([
  [undefined, object(), [owners[0]], 'created by helm'],
  [undefined, object(), owners, 'created'],
  [object(), object({}, { uid: '2' }), undefined, 'recreated'],
  [object(), undefined, owners, 'deleted'],
  [object(), object({}, { deletionTimestamp: 'now' }), owners, 'marked for deletion'],
  [object({ data: { a: 'x', b: 'old' } }), object({ data: { a: 'x', b: 'new' } }), owners, 'changed by vault: data.b'],
  [object({ data: { a: 'x', b: 'old' } }), object({ data: { a: 'x' } }), owners, 'changed: data.b'],
  [object({ list: [1, 2] }), object({ list: [1, 3] }), owners, 'changed by helm: list'],
  [object({ list: [1, 2] }), object({ list: [1] }), owners, 'changed: list'],
  [object({}, { resourceVersion: '1' }), object({}, { resourceVersion: '2' }), owners, 'changed'],
  [object(), object({ a: 1, b: 1, c: 1, d: 1, e: 1, f: 1 }), [], 'changed: a, b, c, d, and more'],
])('change %# is put into words', (previous, current, managedFields, words) => {
  expect(describeChange({ previous, current, managedFields })).toBe(words);
});

function setUp() {
  const history = new History();
  const tracer = new Tracer(history, 'test', ConfigMap);
  const run = (key, end = () => tracer.succeeded(key)) => {
    tracer.begin(key, false);
    end();
    return JSON.parse(history.about({ kind: 'ConfigMap', key }).runs.at(-1).story);
  };
  return { history, tracer, run };
}

test('merged causes are all named, up to a limit', () => {
  const { tracer, run, history } = setUp();
  for (const cause of ['a', 'b', 'a', 'c', 'd', 'e', 'f', 'g']) tracer.woken('one', cause);
  expect(run('one').causes).toEqual(['a', 'b', 'c', 'd', 'e', 'and more']);
  expect(history.waitingCauses).toBe(0);
});

test('a sweep of 50,000 keys holds little, and leaves room for an edit', () => {
  const { tracer, run, history } = setUp();
  for (let key = 0; key < 50_000; key++) tracer.swept(String(key), 'resync');
  tracer.woken('40000', 'an edit');
  expect(history.waitingCauses).toBe(101);
  expect([run('1'), run('30000'), run('40000')].map(({ causes }) => causes)).toEqual([
    ['resync'],
    ['resync'],
    ['an edit'],
  ]);
});

test('a cause that found no room is not guessed', () => {
  const { tracer, run, history } = setUp();
  for (let key = 0; key < 50_000; key++) tracer.woken(String(key), 'an edit');
  expect(history.waitingCauses).toBe(600);
  expect(run('30000').causes).toEqual(['not recorded, since too many objects were waiting']);
});

test.each([
  [new Error('password hunter2'), 'failed with Error, and is retried'],
  [
    new ApiError(403, { reason: 'Forbidden', message: 'hunter2' }),
    'failed with ApiError 403 Forbidden, and is retried',
  ],
  [new TerminalError('BadLogin', 'hunter2'), 'failed with TerminalError BadLogin, and is not retried'],
  ['hunter2', 'failed with a value that is not an Error, and is retried'],
])('the text of failure %# is not kept', (error, outcome) => {
  const { tracer, run } = setUp();
  expect(run('one', () => tracer.failed('one', error)).outcome).toBe(outcome);
});

test('an object that left the selector is said to be neither deleted nor created', () => {
  const { tracer, run } = setUp();
  const restore = (current, existed) => () => {
    tracer.wrote('one', { kind: { kind: 'Secret' }, object: current, existed }, { current });
    tracer.succeeded('one');
  };
  const back = 'Secret a changed, and is back in the selector';
  tracer.woken('one', { previous: object() });
  expect(run('one', restore(object()))).toMatchObject({ causes: ['Secret a left the selector'], writes: [back] });
  tracer.woken('one', { current: object() });
  expect(run('one').causes).toEqual([back]);
  expect(run('one', restore(object({}, { uid: '2' }), true)).writes).toEqual([back]);
  tracer.woken('one', { previous: object() });
  expect(run('one', restore(object({}, { uid: '3' })))).toMatchObject({
    causes: ['Secret a deleted'],
    writes: ['Secret a created'],
  });
});
