import { expect, test } from 'vitest';
import { candidatesOf } from './mirrors.ts';
import { formatReference, parseReference } from './reference.ts';

const rules = [
  { source: 'quay.io', mirrors: ['one.example/quay/', 'two.example'] },
  { source: 'quay.io/team/app', mirrors: ['one.example/app'], neverContactSource: true },
  { source: 'index.docker.io', mirrors: ['hub.example'], neverContactSource: true },
  { source: '*.corp.example', mirrors: ['one.example/corp'], neverContactSource: true },
];

test.each([
  ['quay.io/team/app:1', ['one.example/app:1']],
  ['quay.io/team/apple:1', ['one.example/quay/team/apple:1', 'two.example/team/apple:1', 'quay.io/team/apple:1']],
  ['a.b.corp.example/app:1', ['one.example/corp/app:1']],
  ['corp.example/app:1', ['corp.example/app:1']],
  ['busybox', ['hub.example/library/busybox:latest']],
  ['quay.io.example/a:1', ['quay.io.example/a:1']],
])('%s is looked for at %j', (image, places) => {
  expect(candidatesOf(parseReference(image), rules).map(formatReference)).toEqual(places);
});
