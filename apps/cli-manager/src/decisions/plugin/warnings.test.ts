import { expect, test } from 'vitest';
import { compareVersions, platformWarning, upgradeWarning } from './warnings.ts';

const RISING = [
  'v1.0.0-1',
  'v1.0.0-a',
  'v1.0.0-a.2',
  'v1.0.0-a.10',
  'v1.0.0-a.b',
  'v1.0.0-a-b',
  'v1.0.0',
  'v1.0.9',
  'v1.0.10+x-y',
  'v2.0.0-rc',
];

test('versions are in the order that krew upgrades in', () => {
  for (const [i, a] of RISING.entries())
    expect(RISING.map((b) => compareVersions(a, b))).toEqual(RISING.map((_, j) => Math.sign(i - j)));
});

const publication = (version, sha256, warning) => ({
  spec: { version },
  archives: [{ platform: 'p', sha256 }],
  warning,
});

test.each([
  [publication('v1.0.0', 'a', 'old'), publication('v1.0.1', 'b'), /^$/],
  [publication('v1.0.0', 'a'), publication('v1.0.0', 'a'), /^$/],
  [publication('v1.0.0', 'a', 'old'), publication('v1.0.0', 'a'), /^old$/],
  [publication('v1.0.0', 'a'), publication('v1.0.0+2', 'b'), /have changed/],
  [publication('v1.0.0', 'a'), publication('v1.0.0-rc', 'a'), /is below/],
])('from %j to %j', (old, next, expected) => {
  expect(upgradeWarning(old, next) ?? '').toMatch(expected);
});

const amd64 = Buffer.from(`7f454c460201${'00'.repeat(12)}3e00`, 'hex');

test.each([
  ['linux/amd64', 'arm64', amd64, /^$/],
  ['linux/arm64', 'arm64', amd64, /Linux program for amd64/],
  ['darwin/amd64', 'amd64', amd64, /Linux program/],
  ['linux/arm64', 'amd64', '#!/bin/sh', /^$/],
  ['linux/arm64', 'amd64', 'other', /image for linux\/amd64/],
  ['windows/arm64', 'amd64', 'MZ', /^$/],
])('%s from an image for %s: %#', (platform, architecture, head, expected) => {
  expect(platformWarning(platform, { os: 'linux', architecture }, Buffer.from(head)) ?? '').toMatch(expected);
});
