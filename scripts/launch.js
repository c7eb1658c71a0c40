// Runs one of the bundles in dist/ on Node 24, building it first in a clone.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { requireKubernetes } from './conda.js';
import { runOnNode24 } from './run-on-node.js';
import { build, install, isClone, root } from './workspace.js';

export function launch(name) {
  const bundle = join(root, 'dist', `${name}.js`);
  const command = name === 'ballast' ? process.argv[2] : undefined;
  if (command === 'up' && !process.argv.some((arg) => /^(--kubeconfig|--help|-h$)/.test(arg))) requireKubernetes();
  return runOnNode24(bundle, () => {
    if (!isClone || (existsSync(bundle) && !['up', 'new'].includes(command))) return;
    install();
    console.error('Building');
    build({ tarballs: command === 'new', quiet: true });
  });
}
