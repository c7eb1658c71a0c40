import { expect, test } from 'vitest';
import { csvOf, needs, provides, requires } from '../testing/samples.fixture.ts';
import { planUninstall } from './uninstall.ts';

function installed(packageName, ...more) {
  const csv = csvOf(packageName, '1.0.0');
  const properties = [{ type: 'olm.package', value: { packageName, version: '1.0.0' } }, ...more];
  csv.metadata.annotations = { 'operatorframework.io/properties': JSON.stringify({ properties }) };
  return csv;
}
const SUBSCRIPTION = { metadata: { name: 'mine' }, spec: { name: 'gear' } };
const RENAMED = { ...SUBSCRIPTION, spec: { name: 'cog' }, status: { lastInstalledCSV: 'gear.v1.0.0' } };

function deletions({ name = 'gear', subscriptions = [SUBSCRIPTION], others = [], force }) {
  const csvs = [installed('gear', provides('Gear')), installed('bystander'), ...others];
  const { subscription, isOfOperator } = planUninstall({ namespace: 'team', name }, { subscriptions, csvs }, force);
  return [subscription ?? [], csvs.filter(isOfOperator)].flat().map(({ metadata }) => metadata.name);
}

test.each([
  ['by its package', {}, ['mine', 'gear.v1.0.0']],
  ['by its Subscription', { name: 'mine' }, ['mine', 'gear.v1.0.0']],
  [
    'by the package that its Subscription has moved to',
    { name: 'cog', subscriptions: [RENAMED] },
    ['mine', 'gear.v1.0.0'],
  ],
  [
    'no former package that another Subscription follows',
    { name: 'mine', subscriptions: [RENAMED, { ...SUBSCRIPTION, metadata: { name: 'theirs' } }] },
    ['mine'],
  ],
  ['after an interruption', { subscriptions: [] }, ['gear.v1.0.0']],
  ['by the name of a CSV with no Subscription', { name: 'bystander.v1.0.0' }, ['bystander.v1.0.0']],
  ['by force', { others: [installed('clock', requires('Gear'))], force: true }, ['mine', 'gear.v1.0.0']],
  [
    'beside another provider',
    { others: [installed('clock', requires('Gear')), installed('spare', provides('Gear'))] },
    ['mine', 'gear.v1.0.0'],
  ],
])('uninstalls %s', (_, given, deleted) => {
  expect(deletions(given)).toEqual(deleted);
});

test.each([
  ['an unknown name', { name: 'other' }, 'no Subscription to other. Name mine'],
  ['a dependency', { others: [installed('clock', needs('gear', '1.x'))] }, 'required by clock.v1.0.0'],
  [
    'a former package that is a dependency',
    { name: 'mine', subscriptions: [RENAMED], others: [installed('clock', needs('gear', '1.x'))] },
    'required by clock.v1.0.0',
  ],
  [
    'a CSV that its Subscription would bring back',
    { name: 'gear.v1.0.0' },
    'Subscription mine would install gear.v1.0.0 again',
  ],
])('refuses %s', (_, given, message) => {
  expect(() => deletions(given)).toThrow(message);
});
