import { expect, test } from 'vitest';
import { mirrorsFor } from './mirrors.ts';

const source = 'quay.io';
const sources = {
  own: [{ source, mirrors: ['own'] }],
  forTags: [{ source, mirrors: ['tag', 'own'] }],
  forDigests: [{ source, mirrors: ['digest'], mirrorSourcePolicy: 'NeverContactSource' }],
};

test.each([
  [{ byTag: true, byDigest: false }, ['own', 'tag'], false],
  [{ byTag: false, byDigest: true }, ['own', 'digest'], true],
  [{ byTag: true, byDigest: true }, ['own', 'tag', 'digest'], false],
])('a pull %j tries %j, and never the source: %s', (pull, mirrors, neverContactSource) => {
  expect(mirrorsFor(pull, sources)).toEqual([{ source, mirrors, neverContactSource }]);
});
