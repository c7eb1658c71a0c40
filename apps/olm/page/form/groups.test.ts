import { expect, test } from 'vitest';
import { withField, withRequired } from './groups.ts';
import { parsePath } from './values.ts';

const [text, list] = [{ type: 'string' }, { type: 'array', items: { type: 'string' } }];
const group = (properties, ...required) => ({ type: 'object', properties, required });
const rule = group({ name: text, when: list, on: { type: 'boolean' } }, 'when', 'on');
const schema = group(
  {
    ref: group({ name: { ...text, default: '' } }),
    needed: group({ name: text }),
    must: list,
    may: list,
    roles: { ...list, default: ['all'] },
    rule,
    rules: { type: 'array', items: rule },
  },
  'needed',
  'must',
);
const edit = (initial, ...changes) =>
  changes.reduce(
    (object, [path, value]) => withField(object, parsePath(path), value, { schema, initial, isKept: true }),
    initial,
  );

test.each([
  ['ref.name', { ref: { name: 'a' } }, {}],
  ['a.b.c', { a: { b: { c: 1 } }, d: 1 }, { d: 1 }],
  ['a.b', { a: { b: 1, unknown: null } }, { a: { unknown: null } }],
  ['needed.name', { needed: { name: 'a' } }, { needed: {} }],
  ['disk.emptyDir.sizeLimit', { disk: { emptyDir: { sizeLimit: '1Gi' } } }, { disk: { emptyDir: {} } }],
  ['rules.0.name', { rules: [{ name: 'a' }] }, { rules: [{}] }],
  ['must.0', { must: ['a'] }, { must: [] }],
  ['must', { must: ['a'] }, { must: [] }],
  ['may.0', { may: ['a'] }, {}],
  ['roles.0', { roles: ['a'] }, { roles: [] }],
])('clearing %s of %j leaves %j', (path, initial, result) => {
  expect(edit(initial, [path])).toStrictEqual(result);
});

test.each([
  ['ref.name', {}],
  ['ref.name', { ref: {} }],
  ['ref.name', { ref: { name: '' } }],
  ['ref.name', { ref: null }],
  ['rule.name', {}],
  ['may.0', { may: [] }],
])('filling %s of %j and clearing it again changes nothing', (path, initial) => {
  expect(edit(initial, [path, 'a'], [path])).toStrictEqual(initial);
});

test('what is new starts with its required lists empty and its required switches off', () => {
  expect(edit({}, ['rule.name', 'a'])).toEqual({ rule: { name: 'a', when: [], on: false } });
  expect(withRequired({ rules: [{ on: true }] }, schema)).toEqual({
    rules: [{ on: true, when: [] }],
    needed: {},
    must: [],
  });
});
