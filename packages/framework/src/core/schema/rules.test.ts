import { expect, test } from 'vitest';
import * as z from 'zod';
import { opaque } from './fields.ts';
import { immutable, VALIDATIONS, withRules } from './rules.ts';
import { toStructural } from './structural.ts';

const [a, b] = ['a', 'b'].map((name) => ({ rule: `self != '${name}'`, message: name }));

test.each([
  ['one call', withRules(z.string(), a, b)],
  ['two calls', withRules(withRules(z.string(), a), b)],
  ['a wrapper between', withRules(withRules(z.string(), a).optional(), b)],
  ['later checks and descriptions', withRules(z.string(), a, b).max(9).describe('Text').default('c')],
])('rules add up over %s', (_, schema) => {
  expect(toStructural(schema, 'spec')[VALIDATIONS]).toEqual([a, b]);
});

const ruled = withRules(z.object({ one: z.int(), two: z.int().optional() }), a);

test.each([
  ['extend', ruled.extend({ two: z.string(), three: z.int() })],
  ['safeExtend', ruled.safeExtend({ three: z.int() })],
  ['strict', ruled.strict()],
  ['loose', ruled.loose()],
  ['pick', ruled.pick({ one: true })],
  ['omit', ruled.omit({ two: true })],
  ['partial', ruled.partial()],
  ['required', ruled.required()],
  ['exclude', withRules(z.enum(['a', 'b']), a).exclude(['b'])],
])('rules outlast .%s()', (_, schema) => {
  expect(toStructural(schema, 'spec')[VALIDATIONS]).toEqual([a]);
});

test('a shared schema stays as it was, and the copy keeps its other marks', () => {
  const shared = opaque().describe('Anything');
  const plain = toStructural(shared, 'spec');
  expect(toStructural(immutable(shared), 'spec')).toEqual({
    ...plain,
    [VALIDATIONS]: [{ rule: 'self == oldSelf', message: 'cannot be changed' }],
  });
  expect(toStructural(shared, 'spec')).not.toHaveProperty(VALIDATIONS);
});
