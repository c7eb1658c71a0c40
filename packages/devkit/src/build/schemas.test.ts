import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundleProgram } from './bundle-program.ts';

test("a bundle carries only those of Kubernetes' schemas that it uses", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'ballast-schemas-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  symlinkSync(join(import.meta.dirname, '../../../../node_modules'), join(folder, 'node_modules'));
  const [main, bundle] = [join(folder, 'main.mts'), join(folder, 'main.mjs')];
  writeFileSync(main, "import * as k8s from '@ballast/framework/schemas'; console.log(k8s.toleration());");
  await bundleProgram(main, bundle);
  const text = readFileSync(bundle, 'utf8');
  const fields = ['tolerationSeconds', 'topologyKey', 'livenessProbe', 'matchLabels', 'claimName'];
  expect(fields.filter((field) => text.includes(field))).toEqual(['tolerationSeconds']);
});
