// npm run bench -- opensearch [fleet] [upgrade] [objects] [restart] [budget] [--other-operator FILE --other-crds FOLDER]
//
// To measure the original's restarts too, build it and give those two flags the paths of its program and its folder of
// CRDs.
import { parseArgs } from 'node:util';
import { fleet } from './opensearch-fleet.ts';
import { objects } from './opensearch-objects.ts';
import { budget, restart } from './opensearch-restart.ts';
import { upgrade } from './opensearch-upgrade.ts';
import { printVerdicts } from './verdicts.ts';

const { values, positionals } = parseArgs({
  strict: false,
  options: { 'other-operator': { type: 'string', default: '' }, 'other-crds': { type: 'string', default: '' } },
});
const [program, crds] = [String(values['other-operator']), String(values['other-crds'])];
if (!program !== !crds) throw new Error('Give --other-operator and --other-crds together.');
const other = program ? { program, crds } : undefined;

const parts = Object.entries({ fleet, upgrade, objects, restart: () => restart(other), budget });
const chosen = parts.filter(([name]) => positionals.includes(name));
for (const [, part] of chosen.length > 0 ? chosen : parts) {
  await using stack = new AsyncDisposableStack();
  printVerdicts(await part(stack));
}
