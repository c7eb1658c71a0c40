import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { IMAGE_NODE_FLAGS } from '@ballast/framework';
import { expect, test } from 'vitest';
import { operatorImage } from './images.ts';
import { OWN_PROGRAMS } from './program.ts';

const ROOT = join(import.meta.dirname, '../../../..');
const [option, flag] = IMAGE_NODE_FLAGS;

async function imageOn(config) {
  const program = { file: join(ROOT, 'bin/olm.js'), definition: { program: 'olm' } };
  const [recipe] = await operatorImage(program, [{ config }]);
  return { env: recipe.config.Env, tar: await text(recipe.layers[0].open().pipe(createGunzip())) };
}

test("an image's command starts Node with the flags, and the base's environment stays", async () => {
  const { env, tar } = await imageOn({ Env: ['PATH=/bin', 'NODE_OPTIONS=--use-system-ca'] });
  expect(env).toEqual(['PATH=/bin', `NODE_OPTIONS=${option} --use-system-ca`]);
  expect(tar).toContain(`exec node ${flag} /opt/ballast/olm.mjs "$@"`);
});

test('a base with no shell gets the flags too', async () => {
  const { env, tar } = await imageOn({ Entrypoint: ['/nodejs/bin/node'] });
  expect(env).toEqual([`NODE_OPTIONS=${option}`]);
  expect(tar).toContain(`#!/nodejs/bin/node ${flag}\n`);
});

test.each(OWN_PROGRAMS)("%s's Dockerfile has every flag", (app) => {
  const dockerfile = readFileSync(join(ROOT, 'apps', app, 'Dockerfile'), 'utf8');
  for (const one of IMAGE_NODE_FLAGS) expect(dockerfile).toContain(`${one} `);
});
