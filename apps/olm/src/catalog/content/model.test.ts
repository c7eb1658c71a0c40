import { expect, test } from 'vitest';
import { describeProblem, readErrorFor } from './model.ts';

test.each([
  [{ severity: 'unreadable', packageName: 'a' }, true],
  [{ severity: 'unreadable' }, true],
  [{ severity: 'unreadable', packageName: 'b' }, false],
  [{ severity: 'invalid', packageName: 'a' }, false],
  [{ severity: 'warning' }, false],
])('the problem %j may hide a part of package a: %s', (problem, expected) => {
  expect(readErrorFor({ problems: [{ file: 'f', message: 'm', ...problem }] }, 'a')).toBe(
    expected ? 'f: m' : undefined,
  );
});

test.each([
  [{ file: 'a/1', message: 'a/1/csv.yaml, line 2: bad', namesFile: true }, 'a/1/csv.yaml, line 2: bad'],
  [{ file: 'index.yaml', message: 'package a has no channel' }, 'index.yaml: package a has no channel'],
  [{ file: 'package', message: 'package a has no channel' }, 'package: package a has no channel'],
])('%j names its file once', (problem, text) => {
  expect(describeProblem(problem)).toBe(text);
});
