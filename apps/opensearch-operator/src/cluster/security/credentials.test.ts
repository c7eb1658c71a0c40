import { secretText } from '@ballast/framework';
import { expect, test } from 'vitest';
import { contextFixture, setFixture } from '../../context/cluster-context.fixture.ts';
import { SECURED } from '../../model/spec.fixture.ts';
import { reconcileCredentials } from './credentials.ts';

const RANDOM = expect.stringMatching(/^.{30,}$/);
const stored = (password) => ({ 'logs-admin-password': { username: 'admin', password } });
const takeover = { sets: [setFixture({}, { labels: {} })] };
const named = { spec: { security: { ...SECURED, config: { adminCredentialsSecret: { name: 'mine' } } } } };

test.each([
  ['generates one for a new cluster', {}, RANDOM],
  ["keeps the original's", { ...takeover, secrets: stored('chosen') }, 'chosen'],
  ["replaces the original's default", { ...takeover, secrets: stored('admin') }, RANDOM],
  [
    'keeps a default that the spec names',
    { ...takeover, ...named, secrets: { mine: { username: 'admin', password: 'admin' } } },
    'admin',
  ],
  ["does not write to a user's Secret", { secrets: stored('chosen') }, undefined],
])("the admin's password: %s", async (_, fields, expected) => {
  const written = {};
  const apply = (_kind, secret) => (written[secret.metadata.name] = secretText(secret, 'password'));
  await reconcileCredentials(contextFixture({ spec: { security: SECURED }, apply, event() {}, ...fields }));
  expect(written['logs-admin-password']).toEqual(expected);
});
