import { expect, test } from 'vitest';
import { hostMatches } from './access.ts';
import { parseSettings } from './settings.ts';

test.each([
  ['quay.io', 'QUAY.io:443', true],
  ['quay.io', 'quay.io.evil.example', false],
  ['*.example.com', 'a.b.example.com', true],
  ['*.example.com', 'badexample.com', false],
  ['registry:5000', 'registry:5001', false],
])('%s allows %s: %s', (pattern, host, allowed) => {
  expect(hostMatches(pattern, host)).toBe(allowed);
});

test.each([
  [{ tenanthosts: '- a' }, 'Unrecognized key: "tenanthosts"'],
  [{ proxy: 'proxy:3128' }, 'proxy: expected a URL'],
  [{ 'ca-bundle.crt': 'LS0t' }, 'expected PEM'],
  [{ mirrors: '- source: https://quay.io\n  mirrors: [a.b]' }, 'key mirrors: [0].source: expected a registry'],
])('%j is refused', (data, message) => {
  expect(() => parseSettings(data)).toThrow(message);
});

test('an empty list of hosts allows none, and no list allows all', () => {
  expect([parseSettings({ tenantHosts: '' }).tenantHosts, parseSettings({}).tenantHosts]).toEqual([[], undefined]);
});
