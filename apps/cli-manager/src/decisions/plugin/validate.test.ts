import { expect, test } from 'vitest';
import { validatePlugin } from './validate.ts';

const tool = { from: '/bin/tool', to: '.' };
const entry = { platform: 'linux/amd64', image: 'localhost/tool', files: [tool] };
const spec = { shortDescription: 'A tool', version: 'v1.0.0', platforms: [entry] };
const platform = (change) => ({ platforms: [{ ...entry, ...change }] });
const also = (from, to) => platform({ files: [tool, { from, to }] });

test.each([
  {},
  { version: 'v0.10.0-rc.1+build.05' },
  platform({ platform: 'windows/arm64', bin: './tool' }),
  platform({ files: [{ from: '/x', to: 'bin/x' }], bin: 'bin/x' }),
  platform({ imagePullSecret: 'team/pull.v1', proxyURL: 'http://localhost:3128' }),
  also('/bin/tool2', 'tools/a'),
])('accepts %j', (change) => {
  expect(validatePlugin('tool', { ...spec, ...change })).toBeUndefined();
});

test.each(['a.b', 'NUL', 'com1', 'a'.repeat(101)])('refuses the name %s', (name) => {
  expect(validatePlugin(name, spec)).toMatch(/^metadata\.name: /);
});

test.each([
  ...['1.0.0', 'v1.0', 'v01.0.0', 'v1.0.0-01', 'v1.0.0\n'].map((version) => ['version', { version }]),
  ...['', 'a\nb'].map((shortDescription) => ['shortDescription', { shortDescription }]),
  ['platforms', { platforms: [] }],
  ['platforms[1].platform', { platforms: [entry, entry] }],
  ['platforms[0].platform', platform({ platform: 'linux_amd64' })],
  ['platforms[0].proxyURL', platform({ proxyURL: 'localhost:3128' })],
  ['platforms[0].imagePullSecret', platform({ imagePullSecret: 'a/b/c' })],
  ['platforms[0].files', platform({ files: [] })],
  ['platforms[0].bin', platform({ bin: 'other' })],
  ...['', '/', '/a/../b', '/a..b'].map((from) => ['platforms[0].files[1].from', also(from, 'x')]),
  ...['', './x', 'x/', '/x', '../x', '..'].map((to) => ['platforms[0].files[1].to', also('/x', to)]),
  ['platforms[0].files[1]', also('bin//tool', 'x')],
  ['platforms[0].files[1]', also('/other/tool', '.')],
  ['platforms[0].files[1]', also('/x', 'tool/x')],
])('names spec.%s for %j', (field, change) => {
  expect(validatePlugin('tool', { ...spec, ...change })?.split(': ')[0]).toBe(`spec.${field}`);
});
