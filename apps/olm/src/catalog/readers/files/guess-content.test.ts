import { expect, test } from 'vitest';
import { guessContent, malformedObjectIn } from './guess-content.ts';

test.each([
  ['schema: olm.channel\npackage: a\nentries: [', true, 'a'],
  ['{"schema": "olm.package", "name": "a",', true, 'a'],
  ['schema: olm.bundle\npackage: a\nschema: olm.bundle\npackage: b', true, undefined],
  ['#!/bin/sh\necho [', false, undefined],
])('%j looks like a catalog: %s, of package %s', (text, isCatalog, packageName) => {
  expect(guessContent(Buffer.from(text))).toEqual({ isCatalog, packageName });
});

test.each([
  [{ package: 'a', name: 'stable' }, true],
  [[{ schema: 'olm.package' }], true],
  ['text schema: olm.package', true],
  [{ name: 'notes' }, false],
  [{ apiVersion: 'v1', package: 'a', name: 'b' }, false],
])('%j was meant as a catalog object: %s', (document, expected) => {
  expect(malformedObjectIn(document) !== undefined).toBe(expected);
});
