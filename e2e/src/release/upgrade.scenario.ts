// The last release is installed by its own manual and put to work. Then the changelog's commands upgrade it.
import { join } from 'node:path';
import { findCondition, jsonEqual, rolloutOf } from '@ballast/framework';
import { ConfigMap, Deployment, Pod } from '@ballast/framework/kinds';
import { InstallPlan, Subscription } from '@ballast/olm-api';
import { describeUnless, program, run, whyNoRealPods } from '@ballast/testkit';
import { afterEach, describe, expect, it } from 'vitest';
import { Plugin } from '../kinds.fixture.ts';
import { ROOT } from '../machine.fixture.ts';
import { whyNoRelease } from '../opensearch/release.fixture.ts';
import { PATIENCE } from '../opensearch/site.fixture.ts';
import { pool, SECURED, SECURITY_API, SMALL, specOf } from '../opensearch/specs.ts';
import { APPS, useUsersCluster } from '../shipping/site.fixture.ts';
import { blocksOf, useCheckouts } from './checkouts.fixture.ts';
import { storedIn } from './stored.fixture.ts';
import { PRUNED, TENANTS, tenantsOf } from './tenants.fixture.ts';

const CHANGELOG = join(ROOT, 'docs', '../CHANGELOG.md');
const [stop, publish, applyCrds, byKubectl, byHelm, check, ...unknown] = blocksOf(CHANGELOG, 'Upgrading');
const [OLD, NEW] = ['0.1.0', /npm run release -- (\S+)/.exec(publish)[1]];
const ADA = { username: 'ada', password: 'kept-through-it-7Q!' };
const RESOURCES = { ...SMALL.resources, limits: null };
/** Writing these takes at least 40 s, in which the operator asks a cluster at rest twice more. */
const WRITES_AT_REST = 2000;

/** Either kubectl installs OLM, which installs the other two, or Helm installs all three. */
const ROUTES = [
  { route: 'OLM', nodes: 2, upgrade: byKubectl },
  { route: 'Helm', nodes: 1, upgrade: byHelm },
];

describeUnless(whyNoRealPods() ?? whyNoRelease(), 'upgrading from the last release', () => {
  const checkouts = useCheckouts();

  it('the changelog has no command that is not run here', () => {
    expect([typeof check, unknown]).toEqual(['string', []]);
  });

  describe.each(ROUTES)('installed by $route', ({ route, nodes, upgrade }) => {
    const { cluster, shell, podsOf, leaderOf, runs, servePlugin, installPlugin, runSearch } = useUsersCluster();
    const tenants = tenantsOf(cluster);
    const throughOlm = route === 'OLM';
    const search = { ...APPS['opensearch-operator'], ...(throughOlm && { namespace: 'operators' }) };
    const apps = [APPS.olm, APPS['cli-manager'], search];
    const servers = { namespace: APPS['cli-manager'].namespace, name: 'openshift-cli-manager' };
    let site, before, waiting;

    /** Both manuals say to leave out of a loop what OLM installs. The base image is this machine's. */
    const adapted = (block) =>
      block
        .replace(/for app in .*; do/, (loop) => (throughOlm ? 'for app in olm; do' : loop))
        .replace('--registry "$REGISTRY"', '$& --base-image "$BASE"');
    const inReleased = (block) => shell(`export PATH="$PWD/bin/shell:$PATH"\n${adapted(block)}`, checkouts.released);
    const inCurrent = (block) => shell(adapted(block), checkouts.current);
    const stored = () => storedIn(cluster.client, [site.namespace, ...TENANTS]);
    const setResources = (resources) => site.operations.edit(({ nodePools }) => (nodePools[0].resources = resources));
    const planOf = async (namespace) =>
      cluster.client.get(InstallPlan, (await tenants.subscription(namespace)).status.installPlanRef);

    async function runsVersion(version, workloads = [...apps, servers]) {
      const stateOf = async ({ namespace, name }) => {
        const deployment = await cluster.client.get(Deployment, { namespace, name });
        const pods = await cluster.client.list(Pod, { namespace, selector: deployment.spec.selector });
        const versions = pods.map(({ spec }) => /:([^:@]+)@/.exec(spec.containers[0].image)[1]);
        return [name, rolloutOf(deployment).state, versions];
      };
      for (const workload of workloads)
        await expect.poll(() => stateOf(workload), PATIENCE).toEqual([workload.name, 'complete', [version, version]]);
    }

    /** New objects are allowed, but for pods. */
    async function expectUnchanged(except = /^$/) {
      const now = await stored();
      const names = Object.keys({ ...before, ...now }).filter((name) => name in before || name.startsWith('Pod '));
      const pick = (all) => Object.fromEntries(names.filter((one) => !except.test(one)).map((one) => [one, all[one]]));
      expect(pick(now)).toEqual(pick(before));
    }

    afterEach(async ({ task }) => {
      if (task.result?.state !== 'fail') return;
      const kubectl = [await program('kubectl'), '--kubeconfig', cluster.started.kubeconfig];
      const logs = apps.map(({ namespace, name }) => ['logs', '-n', namespace, '-l', `name=${name}`, '--tail=30']);
      for (const args of [['get', '-A', 'pods,csv,sub,installplans'], ...logs])
        console.error(await run([...kubectl, ...args]).catch(String));
    });

    it('the release runs a secured cluster, a plugin and operators, one with an upgrade that waits', async () => {
      const manual = (heading) => blocksOf(join(checkouts.released, 'docs/install.md'), heading)[0];
      await inReleased(manual('Build the images'));
      for (const heading of throughOlm ? ['With kubectl', 'Through OLM'] : ['With Helm'])
        await inReleased(manual(heading));
      for (const app of apps) await runs(app);
      await tenants.install(() => inReleased('olm approve stepping -n manual'));
      await cluster.client.patch(ConfigMap, { namespace: 'manual', name: 'settings' }, { data: { level: 'debug' } });
      await servePlugin();
      expect(await installPlugin()).toContain('Hello');

      site = await runSearch(
        specOf([pool('nodes', nodes, undefined, { resources: RESOURCES })], { security: SECURED }),
      );
      await site.secret('ada', { password: ADA.password });
      await site.declared('OpensearchUser', 'ada', { passwordFrom: { name: 'ada', key: 'password' } });
      await site.declared('OpensearchRole', 'monitor', { clusterPermissions: ['cluster_monitor'] });
      await site.declared('OpensearchUserRoleBinding', 'monitors', { roles: ['monitor'], users: ['ada'] });
      await site.declared('OpensearchIndexTemplate', 'logs', { name: 'logs', indexPatterns: ['logs-*'] });
      await site.put(`${SECURITY_API}/internalusers/by-api`, { password: ADA.password });

      await runsVersion(OLD);
      waiting = await planOf('manual');
      expect(waiting.spec).toMatchObject({ approved: false, clusterServiceVersionNames: ['stepping.v1.1.0'] });
      const isPod = (name) => name.startsWith('Pod ');
      await expect
        .poll(async () => Object.keys(await stored()).filter(isPod), PATIENCE)
        .toHaveLength(nodes + TENANTS.length);
      before = JSON.parse(JSON.stringify(await stored(), (key, value) => (PRUNED.includes(key) ? undefined : value)));
      expect(Object.keys(before)).toEqual(
        expect.arrayContaining([
          `Secret ${site.namespace}/search-ca`,
          `Secret ${site.namespace}/search-admin-password`,
          `PersistentVolumeClaim ${site.namespace}/data-search-nodes-0`,
          expect.stringMatching(/^Secret hooked\//),
          expect.stringMatching(/^ValidatingWebhookConfiguration \/hooked/),
          'Plugin /hello',
        ]),
      );

      // The release refuses this edit. Pruned to `resources: {}`, it would be accepted, and restart the nodes.
      await setResources({ limts: { memory: '16Gi' } });
      await expect.poll(async () => (await site.condition('Degraded')).message, PATIENCE).toContain('limts');
    });

    /** The changelog's last step: the misspelt edit is held, until the user takes it back. */
    async function takeEditBack() {
      const plan = async () =>
        findCondition(
          await cluster.client.get(Subscription, { namespace: 'operators', name: 'opensearch-operator' }),
          'InstallPlanFailed',
        );
      const hold = throughOlm ? plan : () => site.condition('EditHeld');
      await expect.poll(async () => (await hold())?.message ?? '', PATIENCE).toContain('limts');
      await runsVersion(throughOlm ? OLD : NEW, [search]);
      await expectUnchanged(/^OpenSearchCluster /);
      await setResources(RESOURCES);
    }

    /** Has each operator do all of its work again, in a process that has never seen the release's objects change. */
    async function reconcileAfresh() {
      for (const app of apps) {
        const pods = await podsOf(app);
        for (const { metadata } of pods) await cluster.client.delete(Pod, metadata);
        const isNew = (leader) => leader && pods.every(({ metadata }) => metadata.uid !== leader.metadata.uid);
        await expect.poll(async () => isNew(await leaderOf(app)), PATIENCE).toBe(true);
      }
      await tenants.reconciled();
      for (const vendor of ['os', undefined]) await site.operations.change(({ general }) => (general.vendor = vendor));
    }

    it("the changelog's steps restart no pod of the user's, fail no request and change nothing stored", async () => {
      expect(before, 'the state before the upgrade').toBeDefined();
      const krew = { goOn: true, installs: 0, failures: [] };
      const installing = async () => {
        for (; krew.goOn; krew.installs++) await installPlugin().catch((error) => krew.failures.push(error.message));
      };
      await site.underWrites(async () => {
        for (const block of [stop, publish, applyCrds]) await inCurrent(block);
        const installed = installing();
        try {
          await inCurrent(upgrade);
          await runsVersion(NEW, [APPS.olm, APPS['cli-manager'], servers]);
        } finally {
          krew.goOn = false;
          await installed;
        }
        await takeEditBack();
        await runsVersion(NEW);
        await site.operations.ready();
        await reconcileAfresh();
        const enough = site.data.acknowledged + WRITES_AT_REST;
        await expect.poll(() => site.data.acknowledged, PATIENCE).toBeGreaterThan(enough);
      });
      console.log(`${krew.installs} krew installs\n${await inCurrent(check)}`);
      expect([site.data.failures, krew.failures, krew.installs > 0]).toEqual([[], [], true]);
      await expectUnchanged();
    });

    it('logins, templates and the plugin work as before', async () => {
      for (const [kind, name] of Object.entries({ User: 'ada', Role: 'monitor', IndexTemplate: 'logs' }))
        await site.settled(`Opensearch${kind}`, name);
      expect(await site.statusOf('/_cluster/health', { login: ADA })).toBe(200);
      expect(await site.statusOf('/_cluster/health', { login: { ...ADA, username: 'by-api' } })).toBe(403);
      expect((await site.condition('Secured')).status).toBe('True');
      // The new operator still knows it for its own.
      await site.remove('OpensearchIndexTemplate', 'logs');
      expect(await site.statusOf('/_index_template/logs')).toBe(404);
      const plugin = await cluster.client.get(Plugin, { name: 'hello' });
      expect(findCondition(plugin, 'PluginInstalled').status).toBe('True');
      expect(await installPlugin()).toContain('Hello');
    });

    it('the same plan still waits, and approving it restarts that operator alone', async () => {
      for (const namespace of TENANTS)
        expect(findCondition(await tenants.subscription(namespace), 'Ready')?.status, namespace).toBe('True');
      const { metadata, status } = await planOf('manual');
      expect([metadata.uid, status.phase]).toEqual([waiting.metadata.uid, 'RequiresApproval']);

      await inCurrent('node bin/olm.js approve stepping -n manual');
      await tenants.succeeded('manual', 'stepping.v1.1.0');
      const restarted = async () => {
        const now = await stored();
        return Object.keys(before).filter((name) => name.startsWith('Pod ') && !jsonEqual(now[name], before[name]));
      };
      await expect.poll(restarted, PATIENCE).toEqual([expect.stringMatching(/^Pod manual\//)]);
      expect((await stored())['ConfigMap manual/settings'].part).toEqual({ level: 'debug' });
      await site.close();
    });
  });
});
