import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { Expectation } from './expectation.ts';
import { stateOf } from './fields.ts';
import { Names } from './names.ts';

const UIDS = ['a', 'b', 'c'].map((digit) => `${digit.repeat(8)}-0000-0000-0000-000000000000`);
const PASSWORDS = ['first-password', 'second-password', 'third-password'];
const RANDOM = ['kq3Zr8Lw0pXa', 'B7n!e2Vd$9sT', 'u5Hc1yMf6oGj', 'R4t#i8Nb@3xW'];
const object = (kind, name, fields = {}, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  ...fields,
  metadata: { name, namespace: 'test', uid: name, ...fields.metadata },
});
const secret = (password, name = 'db') => object('Secret', name, { data: { password: btoa(password) } });
const db = (status, metadata) => object('Db', 'db', { status, metadata }, 'example.com/v1');
const hashed = (password) =>
  object('ConfigMap', 'sum', { data: { sum: createHash('sha256').update(password).digest('hex') } });

/** `phasesOf(run)` gives the objects after each phase. Runs 0 and 1 are clean. */
function differences(phasesOf, ignore = []) {
  const runs = [0, 1, 2].map(phasesOf);
  const named = runs.slice(0, 2).map((run) => run.flat().map(({ kind, metadata }) => [kind, metadata.name]));
  const lens = { names: new Names(new Map(), named), uids: new Set(UIDS), namespace: 'test', ignore };
  const states = runs.map((run) => run.map((objects) => stateOf({ objects }, lens)));
  return new Expectation(['step 1', 'step 2'], states.slice(0, 2)).differences(states[2]);
}

const conditions = ['Ready', 'Synced'].map((type) => ({ type, status: 'True' }));

test.each([
  ['uids', (run) => [[db({ id: `id-${UIDS[run]}` }, { uid: UIDS[run] })]]],
  ['times', (run) => [[db({ at: `2026-01-0${run < 2 ? 1 : 2}T00:00:00Z` })]]],
  ['generations', (run) => [[db({ observedGeneration: run >> 1 }, { generation: run >> 1 })]]],
  ['addresses', (run) => [[object('Service', 'db', { spec: { clusterIP: `10.0.0.${run >> 1}` } })]]],
  ["Kubernetes' own status", (run) => [[object('Job', 'db', { status: { ready: run >> 1 } }, 'batch/v1')]]],
  ['the order of conditions', (run) => [[db({ conditions: run < 2 ? conditions : conditions.toReversed() })]]],
  [
    'a random password with its copies',
    (run) => [[secret(PASSWORDS[run]), secret(PASSWORDS[run], 'app'), hashed(PASSWORDS[run])]],
  ],
  ['a random name', (run) => [[object('ConfigMap', `db-x${run}`), db({ config: `db-x${run}` })]]],
])('%s make no difference', (_, phasesOf) => {
  expect(differences(phasesOf)).toEqual([]);
});

test.each([
  ['Db db: status.phase is "B", and after a clean run "A"', (run) => [[db({ phase: run < 2 ? 'A' : 'B' })]]],
  ['Db db: status.phase is not set, and after a clean run "A"', (run) => [[db(run < 2 ? { phase: 'A' } : {})]]],
  [
    'Db db: status.observedGeneration is "behind", and after a clean run "current"',
    (run) => [[db({ observedGeneration: run < 2 ? 2 : 1 }, { generation: 2 })]],
  ],
  [
    'Service db: spec.clusterIP is "<allocated>", and after a clean run "None"',
    (run) => [[object('Service', 'db', { spec: { clusterIP: run < 2 ? 'None' : '10.0.0.1' } })]],
  ],
  ['Secret db: data.password differs from its value after a clean run', (run) => [[secret(PASSWORDS[run >> 1])]]],
  [
    'Secret db: data.password has changed since step 1',
    (run) => [[secret(PASSWORDS[run])], [secret(PASSWORDS[run % 2])]],
  ],
  [
    'ConfigMap sum: data.sum no longer matches Secret db: data.password',
    (run) => [[secret(PASSWORDS[run]), hashed(PASSWORDS[run % 2])]],
  ],
  [
    'ConfigMap db-* #2 is a duplicate',
    (run) => [[object('ConfigMap', `db-x${run}`), ...(run < 2 ? [] : [object('ConfigMap', 'db-y')])]],
  ],
])('%s', (difference, phasesOf) => {
  expect(differences(phasesOf)).toEqual([difference]);
});

const inUrl = (password) => Object.assign(new URL('pg://u@h'), { password }).href;
// Only the last needs escapes, so the clean runs cannot tell which encoding a copy has.
const AWKWARD = ['first-password', 'second-password', 'p@ss/"word+=?'];

test.each([
  ['a URL', (password) => `pg://u:${encodeURIComponent(password)}@h`],
  ["a URL's password", inUrl],
  ['a query', (password) => new URLSearchParams({ password }).toString()],
  ['JSON', (password) => JSON.stringify({ password })],
  ['a Basic header', (password) => `Basic ${btoa(`user:${password}`)}`],
  ['hex', (password) => Buffer.from(password).toString('hex')],
  ['an htpasswd line', (password) => `u:{SHA}${createHash('sha1').update(password).digest('base64')}`],
])('a copy in %s must match', (_, encode) => {
  for (const passwords of [AWKWARD, AWKWARD.map((one) => `${one}/==`)]) {
    const copyOf = (pick) => (run) => [[secret(passwords[run]), secret(encode(passwords[pick(run)]), 'app')]];
    expect(differences(copyOf((run) => run))).toEqual([]);
    expect(differences(copyOf((run) => run % 2))).toEqual([expect.stringContaining('no longer matches')]);
  }
});

test.each([
  ['a new password', 1, (run, step) => RANDOM[2 * run + step]],
  [
    'a new password in a long file',
    1,
    (run, step) => `# The settings of the database\npassword=${RANDOM[2 * run + step]}\n`,
  ],
  ['a password that stays', 0, (run) => RANDOM[run]],
  ['a new port beside a password that stays', 0, (run, step) => `pg://u:${RANDOM[run]}@h:${step}`],
  ['a value from the spec', 0, (_, step) => RANDOM[step]],
  ['a new certificate', 0, (run, step) => `-----BEGIN CERTIFICATE-----\n${RANDOM[2 * run + step]}`],
])('%s counts as generated again %i times', (_, count, valueOf) => {
  const lens = { names: new Names(new Map(), []), uids: new Set(), namespace: 'test', ignore: [] };
  const runs = [0, 1].map((run) => [0, 1].map((step) => stateOf({ objects: [secret(valueOf(run, step))] }, lens)));
  expect(new Expectation(['step 1', 'step 2'], runs).regenerated(() => false)).toHaveLength(count);
});

test('a field that is ignored hides no other', () => {
  const phasesOf = (run) => [[db({ attempt: { count: run >> 1 }, attempts: run >> 1 })]];
  expect(differences(phasesOf, ['Db status.attempt'])).toEqual([
    'Db db: status.attempts is "1", and after a clean run "0"',
  ]);
});
