// Installs, upgrades, rollbacks and uninstalls: what the console shows beforehand is what then happens.
import { Discovery, keyOf, metadataOnly, ownerReference } from '@ballast/framework';
import { ClusterRole, ClusterRoleBinding, Namespace, Role, RoleBinding } from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { describeUnless } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';
import { PARTS, shop } from './shop.fixture.ts';
import { useOlm } from './site.fixture.ts';
import { runs, tenantOf } from './tenant.fixture.ts';

/** As the page words them. */
function rightsIn({ kind, metadata: { name, labels }, rules }) {
  if (labels?.['kubernetes.io/bootstrapping']) return [[`All that the ${kind} ${name} allows`, 'everything']];
  return rules.flatMap(({ resources, resourceNames, verbs }) =>
    resources
      .map((resource) => (resourceNames ? `${resource}, only ${resourceNames}` : resource))
      .map((what) => (what === `operatorconditions, only ${name}` ? 'its own OperatorCondition' : what))
      .flatMap((what) => verbs.map((verb) => [what, verb])),
  );
}

describeUnless(whyNoChromium(), "the console, over an operator's life", () => {
  const { cluster, offer, startConsole } = useOlm();
  const open = useBrowser({ timeout: 45_000 });
  let address;

  beforeAll(async () => {
    await offer('shop', shop());
    address = await startConsole();
  });

  const hasFocus = (locator) => expect.poll(() => locator.evaluate((one) => one.matches(':focus'))).toBe(true);
  const csvsIn = async (namespace) =>
    (await cluster.client.list(ClusterServiceVersion, { namespace }))
      .filter(({ status }) => status?.reason !== 'Copied')
      .map(({ metadata }) => metadata.name);
  const writesOf = (page) => {
    const writes = [];
    page.on('request', (request) => request.method() !== 'GET' && writes.push(request.url()));
    return writes;
  };

  /** Every right of a namespace's accounts, from the cluster's own roles and bindings, in the page's words. */
  async function grantedTo(home) {
    const { client } = cluster;
    const rights = [];
    for (const { metadata, roleRef, subjects = [] } of [
      ...(await client.list(RoleBinding)),
      ...(await client.list(ClusterRoleBinding)),
    ]) {
      if (!subjects.some(({ kind, namespace = metadata.namespace }) => kind === 'ServiceAccount' && namespace === home))
        continue;
      const where = metadata.namespace ?? 'Whole cluster';
      const { name, kind } = roleRef;
      const role = await (kind === 'Role'
        ? client.get(Role, { namespace: where, name })
        : client.get(ClusterRole, { name }));
      rights.push(...rightsIn(role).map(([what, verb]) => [what, where, verb]));
    }
    const isCovered = ([what, where, verb]) =>
      where !== 'Whole cluster' && rights.some((one) => `${one}` === `${[what, 'Whole cluster', verb]}`);
    return [...new Set(rights.filter((right) => !isCovered(right)).map((right) => right.join(' | ')))].sort();
  }

  /** What OLM has made for a namespace's operators, of any kind but roles and bindings. */
  async function madeFor(home) {
    const kinds = (await new Discovery(cluster.client).allKinds()).filter(
      ({ kind, verbs }) => verbs.includes('list') && !/Role|^(Endpoint|ReplicaSet|Pod$|OperatorCondition)/.test(kind),
    );
    const selector = { matchLabels: { 'olm.owner.namespace': home, 'olm.owner.kind': ClusterServiceVersion.kind } };
    const made = [];
    for (const kind of kinds)
      for (const { metadata } of await cluster.client.list(metadataOnly(kind), { selector }))
        made.push(`${kind.kind} ${metadata.name}`);
    return made.sort();
  }

  test.each(['Its own namespace', 'Several namespaces', 'All namespaces'])(
    'the preview of an install for %s has exactly the rights and objects that the install then makes',
    async (mode) => {
      const namespace = mode.toLowerCase().replaceAll(' ', '-');
      const page = await open(address, '/packages/guard');
      await page.press('Install');
      await page.field('Namespace').fill(namespace);
      await page.field('Mode').selectOption({ label: mode });
      for (const target of mode === 'Several namespaces'
        ? [await cluster.namespace(), await cluster.namespace()]
        : []) {
        await page.field('Namespaces to serve').fill(target);
        await page.keyboard.press('Enter');
      }
      await page.shows(`The namespace ${namespace} is made`);
      await page.tabTo(page.named('button', 'Confirm and install'));
      await page.shows('lamp.v1.0.0 is installed');
      const rights = await page
        .locator('[role=dialog] tbody tr')
        .evaluateAll((rows) =>
          rows.flatMap(({ cells: [what, where, verbs] }) =>
            [...verbs.firstChild.children].map((verb) => [what, where, verb].map((one) => one.textContent).join(' | ')),
          ),
        );
      const objects = await page.locator('h3:has-text("New objects") + p').allInnerTexts();
      await page.picture(`install-${namespace}`);
      await page.keyboard.press('Enter');
      await runs(cluster.client, namespace, 'guard.v1.0.0');
      await runs(cluster.client, namespace, 'lamp.v1.0.0');
      expect(rights.includes('namespaces | Whole cluster | list')).toBe(mode === 'All namespaces');
      await expect.poll(() => grantedTo(namespace)).toEqual([...new Set(rights)].sort());
      expect(await madeFor(namespace)).toEqual(objects.flatMap((line) => line.split(', ')).sort());
      expect(await csvsIn(namespace)).toEqual(['guard.v1.0.0', 'lamp.v1.0.0']);
    },
  );

  test('refuses an illegal namespace to serve, warns of a missing one, and takes "all" for a name', async () => {
    const page = await open(address, '/packages/lamp');
    await page.press('Install');
    await page.field('Namespace').fill('porch');
    await page.field('Mode').selectOption({ label: 'Several namespaces' });
    const serve = async (name) => {
      await page.field('Namespaces to serve').fill(name);
      await page.keyboard.press('Enter');
    };
    const confirm = page.named('button', 'Confirm and install');
    await serve('all');
    await serve('Prod_uction');
    await page.shows('Prod_uction cannot be the name of a namespace');
    expect(await confirm.isDisabled()).toBe(true);
    await page.keyboard.press('Backspace');
    await serve('default');
    await page.field('Mode').selectOption({ label: 'One other namespace' });
    await page.shows('Keep only one');
    expect(await confirm.isDisabled()).toBe(true);
    await page.field('Namespaces to serve').press('Backspace');
    await page.shows('There is no namespace all.');
    await page
      .named('heading', /Install/, page.getByRole('dialog'))
      .first()
      .click();
    await confirm.click();
    await page.shows('namespace porch');
    const groups = () => cluster.client.list(OperatorGroup, { namespace: 'porch' });
    await expect.poll(groups).toMatchObject([{ spec: { targetNamespaces: ['all'] } }]);
  });

  test('Uninstall lists all that then goes, and is bound to that list', async () => {
    const team = await tenantOf(cluster);
    const { namespace } = team;
    await team.subscribe('guard');
    for (const name of ['guard.v1.0.0', 'lamp.v1.0.0']) await team.runs(name);
    const kinds = (await new Discovery(cluster.client).allKinds()).filter(
      ({ kind, verbs }) => verbs.includes('delete') && !/^(Event|Endpoint|ReplicaSet|Pod$|IPAddress)/.test(kind),
    );
    const nameOf = (metadata) => (metadata.namespace === namespace ? metadata.name : keyOf(metadata));
    // An earlier test's guard serves all namespaces, so a copy of its CSV takes the place of the one that goes.
    const selector = { matchExpressions: [{ key: 'olm.copiedFrom', operator: 'DoesNotExist' }] };
    const everything = async () => {
      const lists = kinds.map(async (kind) =>
        (await cluster.client.list(metadataOnly(kind), { selector })).map(
          ({ metadata }) => `${kind.kind} ${nameOf(metadata)}`,
        ),
      );
      return new Set((await Promise.all(lists)).flat());
    };
    const page = await open(address, `/operators/${namespace}/guard`);
    const dialog = page.getByRole('dialog');
    await page.press('Uninstall');
    await page.shows('ConfigMap guard-settings', dialog);
    const ownerReferences = [ownerReference(await team.get(ClusterServiceVersion, 'guard.v1.0.0'))];
    await cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name: 'late', ownerReferences } });
    await page.press('Uninstall', dialog);
    await page.shows('nothing was uninstalled');
    await page.shows('Secret late', dialog);
    const listed = await page
      .named('list', /^These go/)
      .getByRole('listitem')
      .allInnerTexts();
    await page.picture('uninstall-parts');
    const before = await everything();
    await page.press('Uninstall', dialog);
    await expect
      .poll(async () => [...before.difference(await everything())].sort(), { timeout: 60_000, interval: 1000 })
      .toEqual(listed.sort());
  });

  test('by keyboard alone: installs an old version from the graph, lets it upgrade, rolls back, and uninstalls', async () => {
    const page = await open(address);
    const [dialog, heading] = [page.getByRole('dialog'), page.getByRole('heading', { level: 1 })];
    const writes = writesOf(page);
    await page.named('link', /clock/).waitFor();
    await page.isAccessible();
    await page.activate(page.named('link', /clock/));
    await hasFocus(page.named('heading', 'clock'));
    await page.isAccessible();
    await page.tabTo(page.named('button', '1.2.0, the head'));
    await page.keyboard.press('End');
    const oldest = page.named('button', '1.0.0, upgrades to 1.1.0');
    await hasFocus(oldest);
    await page.picture('graph');
    await page.keyboard.press('Enter');
    await hasFocus(page.field('Channel'));
    await page.keyboard.press('Escape');
    await hasFocus(oldest);

    await page.keyboard.press('Enter');
    await page.tabTo(page.field('Upgrades'));
    await page.shows('It stays at 1.0.0');
    await page.keyboard.press('ArrowDown');
    await page.shows('without asking you again');
    await page.shows('clock.v1.1.0 is upgraded to clock.v1.2.0, with more rights');
    await page.picture('install-walk');
    await page.isAccessible();
    await page.keyboard.press('ArrowUp');
    await page.tabTo(page.field('Mode'));
    await page.keyboard.type('Its own');
    await page.named('row', 'pods clock get').waitFor();
    await page.activate(page.named('button', 'Confirm and install'));
    await page.keyboard.press('Enter');
    await page.shows('1.0.0 · channel stable · namespace clock · held to 1.0.0 · 1.2.0 is available');
    await hasFocus(heading);
    await page.shows(/^Ready$/);
    await page.isAccessible();

    await page.activate(page.named('button', 'Allow upgrades'));
    await page.shows('clock.v1.1.0 is upgraded to clock.v1.2.0', dialog);
    await page.isAccessible();
    await page.activate(page.named('button', 'Allow upgrades', dialog));
    await page.shows('1.2.0 · channel stable');
    await page.shows(/^Ready$/);

    await page.activate(page.named('button', 'Roll back'));
    await page.named('row', 'secrets clock − get', dialog).waitFor();
    expect(await page.field('Version').locator('option').allInnerTexts()).toEqual([
      '1.1.0 (ran here)',
      '1.0.0 (ran here)',
    ]);
    await page.picture('roll-back');
    await page.isAccessible();
    await page.activate(page.named('button', 'Roll back', dialog));
    await page.shows('1.1.0 · channel stable · namespace clock · held to 1.1.0');
    await expect.poll(() => csvsIn('clock')).toEqual(['clock.v1.1.0']);
    await page.shows(/^Ready$/);

    await page.activate(page.named('button', 'Uninstall'));
    await hasFocus(page.named('button', 'Cancel'));
    await page.shows('These go');
    await page.isAccessible();
    for (let presses = 0; presses < 5; presses++) {
      await page.keyboard.press('Tab');
      expect(await dialog.locator(':focus').count()).toBe(1);
    }
    await page.activate(page.named('button', 'Uninstall', dialog));
    await hasFocus(page.named('heading', 'Installed operators'));
    await page.isAccessible();
    expect(await csvsIn('clock')).toEqual([]);
    expect(writes).toHaveLength(4);
  });

  test('an approval names each operator that its plan upgrades, and a required one says so before an uninstall', async () => {
    const team = await tenantOf(cluster);
    await team.subscribe('frame', { installPlanApproval: 'Manual' });
    const page = await open(address, `/operators/${team.namespace}/frame`);
    const writes = writesOf(page);
    await page.named('button', 'Approve').dblclick();
    await team.runs('frame.v1.0.0');
    expect(writes).toHaveLength(1);
    await offer('shop', shop({ frame: '2.0.0' }));
    await page.shows('An upgrade awaits approval');
    for (const part of PARTS) await page.shows(`${part}.v1.0.0 is upgraded to ${part}.v2.0.0`);
    expect(await page.getByText('Nothing else').count()).toBe(0);
    await page.picture('approval', true);
    await page.isAccessible();
    await page.activate(page.named('button', 'Approve'));
    await expect.poll(() => csvsIn(team.namespace)).toEqual([...PARTS, 'frame'].sort().map((name) => `${name}.v2.0.0`));

    await page.goto(`/operators/${team.namespace}/nut-stable-shop-olm`);
    await page.press('Roll back');
    await page.shows(/cannot go back to nut.v1.0.0/);
    expect(await page.named('button', 'Roll back', page.getByRole('dialog')).isDisabled()).toBe(true);
    await page.press('Cancel');
    await page.press('Uninstall');
    await page.shows('is required by frame.v2.0.0');
    expect(await page.named('button', 'Uninstall', page.getByRole('dialog')).isDisabled()).toBe(true);
    expect(await page.getByText('--force').count()).toBe(0);
  });

  test('approves only the plan and the rights that it showed', async () => {
    const team = await tenantOf(cluster);
    await team.subscribe('clock', { installPlanApproval: 'Manual' });
    const page = await open(address, `/operators/${team.namespace}/clock`);
    await page.named('row', /^secrets .* get/).waitFor();
    const plans = () => cluster.client.list(InstallPlan, { namespace: team.namespace });
    await cluster.client.delete(InstallPlan, (await plans())[0].metadata);
    await page.shows('Another plan awaits approval now');
    expect(await page.named('button', 'Approve').count()).toBe(0);
    await page.press('Show the new plan');
    await page.named('row', /^secrets .* get/).waitFor();

    const catalog = async () =>
      (await cluster.client.get(CatalogSource, { namespace: 'olm', name: 'shop' })).status.contentDigest;
    const before = await catalog();
    await offer('shop', shop({ frame: '2.0.0', clockRule: { apiGroups: [''], resources: ['secrets'], verbs: ['*'] } }));
    await expect.poll(catalog).not.toBe(before);
    await page.press('Approve');
    await page.shows('has changed since it was shown');
    await page.named('row', /^secrets .* everything/).waitFor();
    expect((await plans()).map(({ spec }) => spec.approved)).toEqual([false]);
    await page.press('Approve');
    await team.runs('clock.v1.2.0');
  });

  test.each(['Uninstall', 'Roll back'])(
    '%s leaves a Subscription alone that was made anew behind its dialog',
    async (label) => {
      const team = await tenantOf(cluster);
      const { metadata } = await team.subscribe('clock');
      const page = await open(address, `/operators/${team.namespace}/clock`);
      await page.shows(/^Ready$/);
      await page.press(label);
      await page.tabTo(page.named('button', label, page.getByRole('dialog')));
      await cluster.client.delete(Subscription, metadata);
      const { spec } = await team.subscribe('clock');
      await page.keyboard.press('Enter');
      await page.shows(/left alone|nothing was done/, page.getByRole('dialog'));
      expect((await team.get(Subscription, 'clock')).spec).toEqual(spec);
      expect(await csvsIn(team.namespace)).toEqual(['clock.v1.2.0']);
    },
  );

  test('installs a package whose default channel is broken, into a namespace that was made meanwhile', async () => {
    const page = await open(address, '/packages/forked');
    for (const text of ['Forked Operator', 'Has a good channel.', 'Its default channel, twin, cannot be followed'])
      await page.shows(text);
    await page.named('tab', 'twin (default)').click();
    await page.shows('several heads');
    await page.isAccessible();
    await page.field('Shown namespace').fill('latecomer');
    await cluster.client.create(Namespace, { metadata: { name: 'latecomer' } });
    await page.named('option', 'latecomer').click();
    await page.press('Install');
    await page.press('Confirm and install');
    await runs(cluster.client, 'latecomer', 'forked.v1.1.0');
  });

  test("a user with only a namespace's edit role is told what is refused, and why", async () => {
    const team = await tenantOf(cluster);
    await team.subscribe('clock', { installPlanApproval: 'Manual' });
    const page = await open(await startConsole(await team.userWith('edit')));
    const saysNoRbac = async () =>
      expect(await page.locator('body').innerText()).not.toMatch(/forbidden|API group|No packages|No operator/);
    await page.shows('You may not list the catalogs of namespace olm');
    await saysNoRbac();
    await page.isAccessible();
    await page.follow('Installed');
    await page.shows('awaits approval.');
    await page.follow('clock');
    await page.shows(`You may not change installplans in namespace ${team.namespace}.`);
    await page.shows('The rights and CRDs of clock.v1.2.0 are not known');
    expect(await page.named('button', 'Approve').isDisabled()).toBe(true);
    expect(await page.named('button', 'Uninstall').isEnabled()).toBe(true);
    await page.picture('edit-role');
    await saysNoRbac();
    await page.isAccessible();

    await page.follow('Installed');
    await page.field('Shown namespace').fill('default');
    await page.keyboard.press('Enter');
    await page.shows(/You may not list \w+ in namespace default/);
    await saysNoRbac();

    await offer('own', shop(), team.namespace);
    await page.field('Shown namespace').fill(team.namespace);
    await page.keyboard.press('Enter');
    await page.follow('Catalog');
    await page.follow(/washer/);
    await page.press('Install');
    await page.field('Namespace').fill('default');
    await page.shows('You may not list operatorgroups in namespace default.');
    expect(await page.named('button', 'Confirm and install').isDisabled()).toBe(true);
    await page.field('Namespace').fill(team.namespace);
    await page.press('Confirm and install');
    await team.runs('washer.v1.0.0');
  });
});
