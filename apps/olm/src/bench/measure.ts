// One measurement in a process of its own, so that each starts cold and has its own peak: measure.ts parse|load FOLDER
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openCatalog } from '../cli/location.ts';
import { resolve } from '../resolver/resolve.ts';
import { packageName } from './generate.ts';

const [task, folder = ''] = process.argv.slice(2);

function timed(work: () => void): number {
  const began = performance.now();
  work();
  return performance.now() - began;
}

if (task === 'parse') {
  const parseMs = timed(() => {
    for (const name of readdirSync(folder)) {
      for (const line of readFileSync(join(folder, name, 'catalog.json'), 'utf8').split('\n'))
        if (line) JSON.parse(line);
    }
  });
  console.log(JSON.stringify({ parseMs }));
} else {
  const began = performance.now();
  using catalog = await openCatalog(folder);
  const loadMs = performance.now() - began;
  if (catalog.problems.length > 0) throw new Error(JSON.stringify(catalog.problems[0]));

  const source = { name: 'main', namespace: 'olm', priority: 0, catalog };
  const subscriptions = Array.from({ length: 50 }, (_, index) => ({
    name: `s${index}`,
    packageName: packageName(index),
    source,
  }));
  const request = {
    namespace: 'team',
    sources: [source],
    subscriptions,
    installed: [],
    installModes: ['AllNamespaces'],
    kubeVersion: '1.34.3',
  };
  let installs = 0;
  const [firstResolveMs, ...later] = Array.from({ length: 6 }, () =>
    timed(() => (installs = resolve(request).groups.flatMap(({ steps }) => steps).length)),
  );
  const resolveMs = later.sort((a, b) => a - b)[2];
  console.log(
    JSON.stringify({ loadMs, firstResolveMs, resolveMs, installs, peakMiB: process.resourceUsage().maxRSS / 1024 }),
  );
}
