// npm run bench -- tenants: what OLM costs as tenants are added, on a real API server with simulated pods. Linux only.
//
// One cluster grows through `--tenants` (10,100,1000), and gets `--roles` (10000) at the last size. At each size the
// catalog gains a version, timed until every tenant runs it, and then `--installs` (20) tenants are added one by one.
// Memory is linear if a tenant costs at most 1.5 times as much in the second step as in the first.
//
// To measure the original too, build it and give `--other-olm`, `--other-catalog` and `--other-crds` the paths of its
// two programs and its folder of CRDs. It stops after `--other-minutes` (5), and its figures are the sum of both
// processes. They listen on port 8080 of every interface, so run this in a network namespace.
import { parseArgs } from 'node:util';
import { describeNode } from './node.ts';
import { OLM, prepareOther, prepareOurs } from './olm-tenants-contenders.ts';
import { type Figures, runTenants } from './olm-tenants-run.ts';
import { printVerdicts, type Row } from './verdicts.ts';

const text = (fallback: string): { type: 'string'; default: string } => ({ type: 'string', default: fallback });
const { values } = parseArgs({
  strict: false,
  options: {
    tenants: text('10,100,1000'),
    roles: text('10000'),
    installs: text('20'),
    minutes: text('30'),
    program: text(OLM),
    'other-olm': text(''),
    'other-catalog': text(''),
    'other-crds': text(''),
    'other-minutes': text('5'),
  },
});
const sizes = String(values.tenants).split(',').map(Number);
const settings = { sizes, roles: Number(values.roles), installs: Number(values.installs) };
const paths = {
  olm: String(values['other-olm']),
  catalog: String(values['other-catalog']),
  crds: String(values['other-crds']),
};
const [small = 0, medium = 0, large = 0] = sizes;
if (sizes.length !== 3 || !(small > 0 && medium >= small + settings.installs && large >= medium + settings.installs))
  throw new Error('--tenants takes three sizes that are at least --installs apart, such as 10,100,1000.');
if (new Set(Object.values(paths).map(Boolean)).size > 1)
  throw new Error('Give --other-olm, --other-catalog and --other-crds together.');

const ours = await runTenants((cluster) => prepareOurs(cluster, String(values.program)), {
  ...settings,
  minutes: Number(values.minutes),
});
const other: Figures = paths.olm
  ? await runTenants((cluster) => prepareOther(cluster, paths), {
      ...settings,
      minutes: Number(values['other-minutes']),
    })
  : new Map<string, number>();

const of = (name: string, size?: number): number => ours.get(size ? `${name}@${size}` : name) ?? Number.NaN;
const BY_SIZE = {
  installCpu: 'CPU for one more install (s)',
  upgradeCpu: 'CPU for upgrading all (s)',
  upgradeSeconds: 'Time for upgrading all (s)',
  upgradeServerCpu: "The API server's CPU meanwhile (s)",
  memory: 'Peak memory once installed (MiB)',
  peak: 'Peak memory after the upgrade (MiB)',
};
console.log(`${describeNode()}\n\n| Tenants | ${sizes.join(' | ')} |\n${'| --- '.repeat(4)}|`);
for (const [name, label] of Object.entries(BY_SIZE)) {
  for (const [suffix, figures] of other.size > 0
    ? Object.entries({ '': ours, ', the other OLM': other })
    : [['', ours] as const]) {
    const cells = sizes
      .map((size) => figures.get(`${name}@${size}`)?.toPrecision(3))
      .map((cell) => (cell ? Number(cell) : ''));
    console.log(`| ${label}${suffix} | ${cells.join(' | ')} |`);
  }
}

const growth = (name: string, from: number): number => of(name, large) / of(name, from);
const perTenant = (from: number, to: number): number => (of('peak', to) - of('peak', from)) / (to - from);
const linear = { atMost: Number(((1.1 * large) / medium).toFixed(2)) };
const againstOther = sizes.flatMap((size): Row[] => {
  const name = other.has(`peak@${size}`) ? 'peak' : 'memory';
  const theirs = other.get(`${name}@${size}`);
  return theirs ? [[`Memory at ${size} tenants, against the other OLM`, of(name, size) / theirs, { atMost: 1 }]] : [];
});
console.log();
printVerdicts([
  [
    `CPU for one more install, at ${large} tenants and ${settings.roles} Roles, against ${small}`,
    growth('installCpu', small),
    { atMost: 1.5 },
  ],
  [`The same, against ${medium}`, growth('installCpu', medium), { atMost: 1.5 }],
  [`CPU for upgrading ${large}, against ${medium}`, growth('upgradeCpu', medium), linear],
  [`Time for upgrading ${large}, against ${medium}`, growth('upgradeSeconds', medium), linear],
  [`MiB for each tenant from ${small} to ${medium}`, perTenant(small, medium)],
  [`MiB for each tenant from ${medium} to ${large}, with the Roles`, perTenant(medium, large)],
  ['The second against the first', perTenant(medium, large) / perTenant(small, medium), { atMost: 1.5 }],
  ...againstOther,
  ["Restart: writes to tenants' objects", of('restartWrites'), { atMost: 0 }],
  ['Restart: CPU (s)', of('restartCpu')],
  ['Restart: peak memory (MiB)', of('restartMemory')],
  ['Restart: until a new Subscription has its plan (s)', of('restartPlanSeconds')],
  ['Restart: Subscriptions that still wait then', of('restartBacklog'), { atLeast: 1 }],
  ['Restart: until its operator runs (s)', of('restartInstallSeconds')],
  ['At rest: writes', of('restWrites'), { atMost: 0 }],
  ['At rest: CPU (% of a core)', of('restPercent'), { atMost: 2 }],
  ['Reconciles for an unrelated Role, Secret and ConfigMap', of('unrelatedReconciles'), { atMost: 0 }],
]);
