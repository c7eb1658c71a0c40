import { expect, test } from 'vitest';
import { actionValueOf, typeOf } from './descriptors.ts';

test.each([
  [{ type: 'integer' }, 'a', ['text'], 'integer'],
  [{ 'x-kubernetes-int-or-string': true }, 1, [], 'intOrString'],
  [{}, undefined, ['booleanSwitch'], 'boolean'],
  [{}, undefined, ['podCount'], 'number'],
  [{}, '3', ['podCount'], 'string'],
  [{}, [1], [], 'array'],
  [{}, undefined, ['select:a'], 'string'],
  [{}, undefined, [], undefined],
])('the schema %j, the value %j and the descriptors %j give the type %s', (schema, value, hints, type) => {
  expect(typeOf(schema, value, hints)).toBe(type);
});

test.each([
  [undefined, true],
  ['3', 3],
  [btoa('{"a":1}'), { a: 1 }],
  ['two words!', 'two words!'],
])('an action with the value %j sets %j', (value, result) => {
  expect(actionValueOf({ value })).toEqual(result);
});
