import { expect, test } from 'vitest';
import { draftOf, isSettled, rebased, withChoice, withFormEdit, withYaml } from './draft.ts';

const pool = (name, size = 3) => ({ name, size });
const object = (...pools) => ({ metadata: { name: 'a', uid: 'u' }, spec: { pools } });
const conflicted = (base, mine, theirs) => rebased(draftOf(object(...base), object(...mine)), object(...theirs), {});
const set = (draft, path, value) => withFormEdit(draft, ['spec', 'pools', ...path], value, {});
const scaled = () => conflicted([pool('hot')], [pool('hot', 5)], [pool('warm'), pool('hot', 1)]);
const SIZE = 'spec.pools[name=hot].size';

test('a value that is typed into a field in conflict settles it, in the form or in the YAML', () => {
  const wanted = object(pool('warm'), pool('hot', 3));
  expect(isSettled(set(scaled(), [0, 'size'], 9))).toBe(false);
  for (const draft of [set(scaled(), [1, 'size'], 3), withYaml(scaled(), JSON.stringify(wanted), {})]) {
    expect(draft).toMatchObject({ object: wanted, conflicts: [{ choice: 'typed' }] });
    expect(withChoice(draft, SIZE, 'mine', {}).object).toEqual(object(pool('warm'), pool('hot', 5)));
  }
});

test('a conflict follows its item, and goes with it', () => {
  const draft = set(set(scaled(), [0], undefined), [0, 'name'], 'cold');
  expect(withChoice(draft, SIZE, 'theirs', {}).object).toEqual(object(pool('cold', 1)));
  expect(set(scaled(), [1], undefined).conflicts).toEqual([]);
});

test('a choice about an item can be changed, and keeps the edits made since', () => {
  const start = conflicted([pool('hot'), pool('cold')], [pool('cold')], [pool('hot', 1), pool('cold')]);
  const edited = set(start, [0, 'size'], 7);
  expect(isSettled(edited)).toBe(false);
  const theirs = withChoice(edited, 'spec.pools[name=hot]', 'theirs', {});
  expect(theirs.object).toEqual(object(pool('hot', 1), pool('cold', 7)));
  expect(withChoice(theirs, 'spec.pools[name=hot]', 'mine', {}).object).toEqual(object(pool('cold', 7)));
});
