import { expect, test } from 'vitest';
import { serverUrlOf } from './exposure.ts';

test.each([
  [{}, 'http://openshift-cli-manager.home.svc:9449'],
  [{ host: 'a.example' }, 'https://a.example'],
  [{ host: 'a.example', externalURL: 'https://b.example/x/' }, 'https://b.example/x'],
  [{ host: 'a.example', plainHttp: true }, 'http://a.example'],
])('%j is reached at %s', (sources, url) => {
  expect(serverUrlOf('home', sources)).toBe(url);
});
