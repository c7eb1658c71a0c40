import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocuments } from '@ballast/framework/yaml';
import { beforeAll, expect, test } from 'vitest';
import { useOlm } from './console/site.fixture.ts';
import { ROOT } from './machine.fixture.ts';
import { followPage } from './walkthrough.fixture.ts';

const { cluster } = useOlm();
const SAMPLE = join(ROOT, 'docs/olm/sample-catalog.yaml');

beforeAll(() => cluster.apply(...parseDocuments(readFileSync(SAMPLE), SAMPLE)));

test.each(['olm/gitops.md', 'olm/rollback.md', 'olm/uninstall.md'])(
  '%s works as written',
  { timeout: 300_000 },
  async (page) => {
    expect(await followPage(page, { env: { KUBECONFIG: cluster.started.kubeconfig } })).not.toEqual([]);
  },
);
