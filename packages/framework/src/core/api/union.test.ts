import { expect, test } from 'vitest';
import { unionOf } from './union.ts';

const at = (minute) => `2030-01-01T12:0${minute}:00Z`;
const input = (type, status, rest) => ({ type, status, lastTransitionTime: at(0), ...rest });
const union = (type, inputs, minute = 9) => unionOf({ type }, inputs, new Date(at(minute)));

test('with no inputs it is unknown, and it is not its own input', () => {
  expect(union('Degraded', [input('Degraded', 'True'), input('FooAvailable', 'False')]).condition).toEqual({
    type: 'Degraded',
    status: 'Unknown',
    reason: 'NoData',
  });
});

test.each([
  ['Degraded', 'False', false],
  ['Progressing', 'False', false],
  ['Available', 'True', true],
  ['Upgradeable', 'True', true],
])('%s is good when all are %s, and a bad input outweighs an unknown one', (type, good, status) => {
  const inputs = [good, 'Unknown', status ? 'False' : 'True'].map((value, index) => input(`N${index}${type}`, value));
  expect(union(type, inputs.slice(0, 1)).condition).toMatchObject({
    status,
    reason: 'AsExpected',
    message: 'All is well',
  });
  expect(union(type, inputs.slice(0, 2)).condition.status).toBe('Unknown');
  expect(union(type, inputs).condition.status).toBe(!status);
});

test('a bad union names its offenders in order, with their distinct lines and latest time', () => {
  const inputs = [
    input('FooDegraded', 'True', { reason: 'X', message: 'one\ntwo\none', lastTransitionTime: at(2) }),
    input('BarDegraded', 'True', { message: 'one' }),
    input('FineDegraded', 'False', { message: 'fine', lastTransitionTime: at(5) }),
  ];
  expect(union('Degraded', inputs).condition).toMatchObject({
    reason: 'Bar::Foo_X',
    message: 'BarDegraded: one\nFooDegraded: one\nFooDegraded: two',
    lastTransitionTime: at(2),
  });
  expect(union('Degraded', inputs.slice(2)).condition.message).toBe('FineDegraded: fine');
});

test('only Degraded has inertia by default, until its oldest offender is two minutes old', () => {
  const inputs = [input('ADegraded', 'True'), input('BDegraded', 'True', { lastTransitionTime: at(1) })];
  expect(union('Degraded', inputs, 1)).toMatchObject({ condition: { status: false }, changesInMs: 60_000 });
  expect(union('Degraded', inputs, 2).condition).toMatchObject({ status: true, reason: 'A::B' });
  const ahead = input('AAvailable', 'False', { lastTransitionTime: at(1) });
  expect(union('Available', [ahead], 0).condition.status).toBe(false);
});
