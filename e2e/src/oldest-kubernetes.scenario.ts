import { join } from 'node:path';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { BALLAST, processesOf, ROOT, scratchFolder, startCommand, stillRunning } from './machine.fixture.ts';

const OLDEST = '1.29.4';
const env = { BALLAST_KUBERNETES_VERSION: OLDEST };

test(`the tests of the packages and the operators pass on Kubernetes ${OLDEST}`, { timeout: 30 * 60_000 }, async () => {
  const vitest = [process.execPath, join(ROOT, 'node_modules/.bin/vitest'), 'run', '--project', 'tests'];
  await startCommand([...vitest, '--exclude', 'e2e/**'], { cwd: ROOT, env }).succeeds();
});

describeUnless(whyNoRealPods(), `the whole path on Kubernetes ${OLDEST}`, () => {
  test('OLM installs both operators, and both samples work', async () => {
    const state = scratchFolder();
    const up = startCommand([...BALLAST, 'up', '--check', '--mode', 'real'], { env: { ...env, BALLAST_STATE: state } });
    await up.prints('Running OLM');
    expect(stillRunning(processesOf(state)).join()).toContain(`kubernetes-node-${OLDEST}/bin/kubelet`);
    expect(await up.succeeds()).toContain('3 OpenSearch nodes are green');
  });
});
