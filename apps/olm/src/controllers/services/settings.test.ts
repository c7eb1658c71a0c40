import { expect, test } from 'vitest';
import { OlmSettings } from './settings.ts';

const lifetimeOf = (text) =>
  OlmSettings.parse(OlmSettings.read({}, { OLM_CERTIFICATE_LIFETIME: text })).certificateLifetime;

test.each([
  [undefined, undefined],
  ['', undefined],
  ['30s', 30_000],
  ['2160h', 7_776_000_000],
])('OLM_CERTIFICATE_LIFETIME=%s is %s ms', (text, ms) => {
  expect(lifetimeOf(text)).toBe(ms);
});

test.each(['29s', '90 days'])('OLM_CERTIFICATE_LIFETIME=%s is refused', (text) => {
  expect(() => lifetimeOf(text)).toThrow(/^OLM_CERTIFICATE_LIFETIME .* Write a duration of 30s or more/);
});
