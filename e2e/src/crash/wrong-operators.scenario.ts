// Operators with one mistake each, and what the crash test says of them.
import { randomBytes, randomUUID } from 'node:crypto';
import {
  allow,
  defineController,
  defineOperator,
  defineResource,
  isConflict,
  manifestOf,
  ownerReference,
  secretData,
  secretText,
  timestamp,
  z,
} from '@ballast/framework';
import { ConfigMap, Deployment, PersistentVolumeClaim, Secret, Service, StatefulSet } from '@ballast/framework/kinds';
import { defineMutator, defineWebhooks } from '@ballast/framework/webhook';
import { useControlPlane } from '@ballast/testkit';
import { describe, expect, test } from 'vitest';

const cluster = useControlPlane();

const names = { group: 'crash.example.com', version: 'v1' };
const spec = z.object({ size: z.int() });
const status = z.object({ id: z.string().optional(), done: z.boolean().optional() });
const Db = defineResource({ ...names, kind: 'Db', spec, status });
const Fleet = defineResource({ ...names, kind: 'Fleet', namespaced: false, spec, status });
const db = (size = 1) => manifestOf(Db, { metadata: { name: 'db' }, spec: { size } });
const KINDS = [ConfigMap, Secret, PersistentVolumeClaim, Service, Deployment, StatefulSet];
const VOLUME = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };

const random = () => randomBytes(8).toString('hex');
const childOf = (parent, name = parent.metadata.name) => ({
  name,
  namespace: parent.metadata.namespace,
  ownerReferences: [ownerReference(parent)],
});

function operatorOf(reconcile, more = {}) {
  const rights = [
    ...KINDS.map((kind) => allow(kind, ['get', 'list', 'create', 'update', 'patch', 'delete'])),
    allow(Db, ['patch']),
    allow(Db, ['update'], { subresource: 'finalizers' }),
  ];
  const controllers = [defineController({ for: Db, rights, reconcile, ...more })];
  return defineOperator({ name: 'db-operator', controllers, resources: [Db, Fleet], packaging: { examples: [db()] } });
}

const reportOf = (operator, scenario) =>
  cluster.crashTest(operator, scenario).then(
    () => 'It passed',
    ({ message }) => message,
  );

async function ensure(client, kind, draft) {
  return (await client.get(kind, draft.metadata)) ?? client.create(kind, draft);
}

/** A provider that makes up its own ids. */
function fakeProvider() {
  const databases = new Map();
  const create = (name) => {
    const id = randomUUID();
    databases.set(id, name);
    return id;
  };
  const find = (name) => [...databases].find((entry) => entry[1] === name)?.[0];
  return { databases, create, find, outside: { read: () => databases, reset: () => databases.clear() } };
}

describe('a kill', () => {
  const bothOrNeither = operatorOf(async (parent, { client }) => {
    if (await client.get(ConfigMap, parent.metadata)) return;
    try {
      await client.create(ConfigMap, { metadata: childOf(parent) });
    } finally {
      await client.create(Secret, { metadata: childOf(parent) });
    }
  });

  test('between two writes names the first, and the case can be run alone', async () => {
    const report = await reportOf(bothOrNeither);
    expect(report).toBe(
      [
        'The end state differs when the operator is killed just after write 1 of 2 (step 1: create ConfigMap db):',
        '  - After step 1: Secret db is missing',
        'The usual cause is that the next step depends on something that died with the process: a variable, a status that was not yet written, or being in the branch that made this write. Decide each step from what the cluster holds, give children fixed names, and read a random value back from where it was first stored.',
        "To run just this case, add to the scenario: only: 'kill after, step 1: create ConfigMap db'",
      ].join('\n'),
    );
    const only = 'kill after, step 1: create Secret db';
    expect(await cluster.crashTest(bothOrNeither, { only })).toMatchObject({ cases: [only] });
  });

  test('at every write in one run is traced to the first that matters', async () => {
    expect(await reportOf(bothOrNeither, { together: true })).toContain('killed just after write 1 of 2');
  });

  test('lets no finally block run', async () => {
    const counts = { begun: 0, ended: 0 };
    const operator = operatorOf(async (parent, { client }) => {
      if (await client.get(ConfigMap, parent.metadata)) return;
      counts.begun++;
      await client.create(ConfigMap, { metadata: childOf(parent) }).finally(() => counts.ended++);
    });
    await cluster.crashTest(operator, { only: 'kill after, step 1: create ConfigMap db' });
    expect(counts).toEqual({ begun: 3, ended: 2 });
  });

  test('loses what the operator closes over', async () => {
    const create = () => {
      let previous;
      return operatorOf(
        async ({ spec: { size } }, { apply, client }) => {
          const { metadata } = await apply(ConfigMap, { metadata: { name: `size-${size}` } });
          if (previous && previous.name !== metadata.name) await client.delete(ConfigMap, previous);
          previous = metadata;
        },
        { owns: [ConfigMap] },
      );
    };
    const report = await reportOf(create, {
      steps: [db(1), db(2)],
      only: 'kill after, step 2: apply ConfigMap size-2',
    });
    expect(report).toContain('After step 2: ConfigMap size-1 exists, and does not after a clean run');
  });

  test('shows a password that no longer matches its copy, and not the password', async () => {
    const passwords = [];
    const operator = operatorOf(async (parent, { client }) => {
      passwords.push(random());
      const password = passwords.at(-1);
      await ensure(client, Secret, { metadata: childOf(parent), data: secretData({ password }) });
      await ensure(client, Secret, {
        metadata: childOf(parent, 'app'),
        data: secretData({ url: `db://app:${password}@db` }),
      });
    });
    const report = await reportOf(operator);
    expect(report).toContain('killed just after write 1 of 2 (step 1: create Secret db)');
    expect(report).toContain('Secret app: data.url no longer matches Secret db: data.password');
    expect(passwords.filter((password) => report.includes(password))).toEqual([]);
  });

  test('before the status is written shows a duplicate outside the cluster', async () => {
    const { create, outside } = fakeProvider();
    const operator = operatorOf((parent, { status }) => status.set({ id: parent.status?.id ?? create('db') }));
    const report = await reportOf(operator, { outside, kept: ['outside'] });
    expect(report).toContain('killed just before write 1 of 1 (step 1: patch the status of Db db)');
    expect(report).toContain('The outside state has 2 values, and after a clean run 1');
    expect(report).toContain('Make the call safe to repeat');
  });

  test('during a clean-up shows what it leaves', async () => {
    const refs = ({ metadata: { namespace } }) => ['first', 'second'].map((name) => ({ namespace, name }));
    const cleanUp = async (parent, { client }) => {
      const [first, second] = refs(parent);
      if (await client.get(ConfigMap, first)) for (const ref of [first, second]) await client.delete(ConfigMap, ref);
    };
    const operator = operatorOf(
      async (parent, { client }) => {
        for (const metadata of refs(parent)) await ensure(client, ConfigMap, { metadata });
      },
      { finalizer: { name: 'crash.example.com/maps', cleanUp } },
    );
    const report = await reportOf(operator, { together: true });
    expect(report).toContain('killed just after write 4 of 6 (deletion: delete ConfigMap first)');
    expect(report).toContain('After deletion: ConfigMap second exists');
  });
});

test('a lost reply shows a duplicate with a generated name', async () => {
  const operator = operatorOf(async (parent, { client }) => {
    if ((await client.list(Secret, { namespace: parent.metadata.namespace })).length > 0) return;
    const create = () =>
      client.create(Secret, { metadata: { ...childOf(parent), name: undefined, generateName: 'token-' } });
    await create().catch(create);
  });
  const report = await reportOf(operator);
  expect(report).toContain(
    'the server carries out write 1 of 1 (step 1: create Secret token-*), but its reply is lost',
  );
  expect(report).toContain('Secret token-* #2 is a duplicate');
});

test('a conflict that is swallowed shows the field that was not written', async () => {
  const operator = operatorOf(async (parent, { client }) => {
    const data = { size: String(parent.spec.size) };
    const map = await ensure(client, ConfigMap, { metadata: childOf(parent), data });
    if (map.data.size === data.size) return;
    await client.update(ConfigMap, { ...map, data }).catch((error) => {
      if (!isConflict(error)) throw error;
    });
  });
  const report = await reportOf(operator, { steps: [db(1), db(2)], together: true });
  expect(report).toContain('write 2 of 2 (step 2: update ConfigMap db) meets a conflict');
  expect(report).toContain('After step 2: ConfigMap db: data.size is "1", and after a clean run "2"');
});

describe('an error that is swallowed', () => {
  test('at a write shows what was not written', async () => {
    const operator = operatorOf((_, { apply }) => apply(ConfigMap, { metadata: { name: 'db' } }).catch(() => {}), {
      owns: [ConfigMap],
    });
    expect(await reportOf(operator)).toContain(
      'write 1 of 1 (step 1: apply ConfigMap db) fails, and is not carried out:\n  - After step 1: ConfigMap db is missing',
    );
  });

  test('at a read shows a password that is replaced', async () => {
    const operator = operatorOf(
      async ({ metadata }, { apply, client }) => {
        const password = secretText(await client.get(Secret, metadata).catch(() => undefined), 'password') || random();
        await apply(Secret, { metadata: { name: 'db' }, data: secretData({ password }) });
      },
      { owns: [Secret] },
    );
    expect(await reportOf(operator)).toContain(
      'when a read fails (step 1: read Secret db):\n  - Secret db: data.password differs from its value before that',
    );
  });

  test('at a read of a clean-up shows what it leaves', async () => {
    const cleanUp = async ({ metadata: { name, namespace } }, { client }) => {
      for (const map of await client.list(ConfigMap, { namespace }).catch(() => []))
        if (map.metadata.name === name) await client.delete(ConfigMap, map.metadata);
    };
    const operator = operatorOf(
      ({ metadata: { name, namespace } }, { client }) => ensure(client, ConfigMap, { metadata: { name, namespace } }),
      { finalizer: { name: 'crash.example.com/maps', cleanUp } },
    );
    expect(await reportOf(operator, { together: true })).toContain(
      '(deletion: read ConfigMap *) fails:\n  - After deletion: ConfigMap db exists',
    );
  });
});

test('a password that an edit replaces is named, unless that is meant', async () => {
  const operator = operatorOf(
    async ({ metadata, spec }, { apply, client }) => {
      const [old, size] = [await client.get(Secret, metadata), String(spec.size)];
      const password = secretText(old, 'size') === size ? secretText(old, 'password') : random();
      await apply(Secret, { metadata: { name: 'db' }, data: secretData({ password, size }) });
    },
    { owns: [Secret] },
  );
  const steps = [db(1), db(2)];
  const report = await reportOf(operator, { steps });
  expect(report).toContain('After step 2: Secret db: data.password was generated again');
  expect(report).toContain("ignore: ['Secret data.password']");
  await cluster.crashTest(operator, { steps, ignore: ['Secret data.password'], only: 'passwords' });
});

describe('a random choice', () => {
  const only = 'kill after, step 1: create ConfigMap db';
  function choosing(isOdd) {
    let choices = 0;
    return operatorOf(async (parent, { client }) => {
      if (await client.get(ConfigMap, parent.metadata)) return;
      await client.create(ConfigMap, { metadata: childOf(parent), data: { zone: isOdd(++choices) ? 'b' : 'a' } });
    });
  }

  test('on which the first clean runs agree passes', async () => {
    expect(
      await reportOf(
        choosing((count) => count === 3 || count === 9),
        { only },
      ),
    ).toBe('It passed');
  });

  test('that no clean run makes is not blamed on the kill', async () => {
    const report = await reportOf(
      choosing((count) => count === 3),
      { only },
    );
    expect(report).toContain('differs in only some of the runs');
    expect(report).toContain("ignore: ['ConfigMap data.zone']");
  });
});

describe('a stale cache', () => {
  test('shows a child that is made twice', async () => {
    const operator = operatorOf(
      async (parent, { cache, client }) => {
        const { namespace } = parent.metadata;
        if (cache.list(Secret, { namespace }).length > 0) return;
        const body = { metadata: { ...childOf(parent), name: `token-${random()}` } };
        await client.request({ method: 'POST', path: `/api/v1/namespaces/${namespace}/secrets`, body });
      },
      { reads: [Secret] },
    );
    const report = await reportOf(operator, { only: 'stale cache, step 1: create Secret token-*' });
    expect(report).toContain('the watches fall behind at write 1 of 1');
    expect(report).toContain('Secret token-* #2 is a duplicate');
    expect(report).toContain('The cache may be late');
  });

  test('shows a default that is taken because an object was seen late', async () => {
    const operator = operatorOf(
      async (parent, { cache, client }) => {
        const tier = cache.get(ConfigMap, { ...parent.metadata, name: 'settings' })?.data.tier ?? 'free';
        await ensure(client, Secret, { metadata: { ...childOf(parent), labels: { tier } } });
      },
      { reads: [ConfigMap], debounceMs: 60_000 },
    );
    const settings = manifestOf(ConfigMap, { metadata: { name: 'settings' }, data: { tier: 'paid' } });
    const report = await reportOf(operator, { steps: [[settings, db()]], together: true });
    expect(report).toContain('sees the ConfigMap of step 1 later than its other objects');
    expect(report).toContain('Secret db: metadata.labels.tier is "free", and after a clean run "paid"');
  });
});

describe('at rest', () => {
  test('a write at each reconcile is named', async () => {
    const operator = operatorOf((parent, { client }) =>
      client.apply(ConfigMap, { metadata: childOf(parent) }, { fieldManager: 'db' }),
    );
    expect(await reportOf(operator)).toContain(
      'At rest after step 1, the operator writes when it reconciles again:\n  - apply ConfigMap db\n',
    );
  });

  test.each([
    ['patch the status of Db db', (_, { status }) => status.set({ id: timestamp() })],
    [
      'apply ConfigMap db',
      (_, { apply }) =>
        apply(ConfigMap, { metadata: { name: 'db' }, data: { at: String(Math.floor(Date.now() / 1000)) } }),
    ],
  ])('a time to the second is named: %s', async (write, reconcile) => {
    const real = Date;
    expect(await reportOf(operatorOf(reconcile, { owns: [ConfigMap] }))).toContain(
      `when it reconciles again:\n  - ${write}\n`,
    );
    expect(Date).toBe(real);
  });

  test('a write at each start is named', async () => {
    const create = () => {
      const data = secretData({ password: random() });
      return operatorOf((_, { apply }) => apply(Secret, { metadata: { name: 'db' }, data }), { owns: [Secret] });
    };
    expect(await reportOf(create)).toContain('the operator writes when it restarts:\n  - apply Secret db\n');
  });

  test('a wait for a time is part of the work, and a poll is not', async () => {
    const operator = operatorOf(({ metadata }, { status, requeueAfter }) => {
      const leftMs = Date.parse(metadata.creationTimestamp) + 2000 - Date.now();
      if (leftMs <= 0) status.set({ done: true });
      requeueAfter(leftMs > 0 ? leftMs : 5000);
    });
    expect((await cluster.crashTest(operator, { only: 'silence' })).writes).toEqual([
      'step 1: patch the status of Db db',
    ]);
  });

  test('a loop is named', async () => {
    const operator = operatorOf((_, { status, requeueAfter }) => {
      status.set({ id: random() });
      requeueAfter(3_600_000);
    });
    expect(await reportOf(operator)).toContain('never comes to rest: it repeats "patch the status of Db db"');
  });
});

describe('deletion', () => {
  test('names what is left, unless it is kept on purpose', async () => {
    const { create, find, outside } = fakeProvider();
    const operator = operatorOf(async ({ metadata: { name, namespace } }, { client }) => {
      if (!find(name)) create(name);
      await ensure(client, Secret, { metadata: { name, namespace } });
      await ensure(client, PersistentVolumeClaim, { metadata: { name, namespace }, spec: VOLUME });
    });
    expect(await reportOf(operator, { outside })).toMatch(
      /does not remove everything:\n {2}- Secret db is left\n {2}- The outside state: \S+ is "db", and at the start not set\nMake children/,
    );
    await cluster.crashTest(operator, { outside, kept: ['Secret db', 'outside'], only: 'deletion' });
  });

  test('while the operator is down shows a clean-up that needs the status', async () => {
    const { databases, create, find, outside } = fakeProvider();
    const removing = (idOf) =>
      operatorOf((_, { status }) => status.set({ id: find('db') ?? create('db') }), {
        finalizer: { name: 'crash.example.com/db', cleanUp: (parent) => void databases.delete(idOf(parent)) },
      });
    const report = await reportOf(
      removing((parent) => parent.status?.id),
      { outside, together: true },
    );
    expect(report).toMatch(
      /status of Db db\), and they are deleted while it is down:\n {2}- The outside state: \S+ is "db"/,
    );
    const only = 'deleted while down, step 1: patch the status of Db db';
    expect(
      await cluster.crashTest(
        removing(() => find('db')),
        { outside, only },
      ),
    ).toMatchObject({ cases: [only] });
  });

  test('names a finalizer that never lets go', async () => {
    const cleanUp = () => Promise.reject(new Error('no such database'));
    const operator = operatorOf(() => {}, { finalizer: { name: 'crash.example.com/db', cleanUp } });
    expect(await reportOf(operator)).toContain('Db db is held by crash.example.com/db: no such database');
  });
});

describe('a restore', () => {
  test('shows a password that is generated again for an empty status', async () => {
    const operator = operatorOf(
      async (parent, { apply, status }) => {
        if (!parent.status?.done)
          await apply(Secret, { metadata: { name: 'db' }, data: secretData({ password: random() }) });
        status.set({ done: true });
      },
      { owns: [Secret] },
    );
    const report = await reportOf(operator, { together: true });
    expect(report).toContain('no status and no owner references:\n  - Secret db: data.password was generated again');
  });

  test('shows a claim that is deleted for its stale owner', async () => {
    const operator = operatorOf(async (parent, { client, requeueAfter }) => {
      const { metadata } = await ensure(client, PersistentVolumeClaim, { metadata: childOf(parent), spec: VOLUME });
      if ((metadata.ownerReferences?.[0].uid ?? parent.metadata.uid) === parent.metadata.uid) return;
      await client.delete(PersistentVolumeClaim, metadata);
      requeueAfter(1000);
    });
    expect(await reportOf(operator, { together: true })).toContain(
      'stale owner references:\n  - PersistentVolumeClaim db was deleted',
    );
  });
});

describe('it does not pass', () => {
  test('with nothing to play, no write, or no such case', async () => {
    const idle = operatorOf(() => {});
    expect(await reportOf({ ...idle, packaging: {} })).toContain('has nothing to play');
    expect(await reportOf(idle)).toContain('writes nothing in this scenario');
    const done = operatorOf((_, { status }) => status.set({ done: true }));
    expect(await reportOf(done, { only: 'kill' })).toContain("There is no case 'kill'. There are:\n  silence\n");
  });

  test('when a right is missing', async () => {
    const operator = operatorOf((parent, { client }) => ensure(client, Secret, { metadata: childOf(parent) }), {
      rights: [],
    });
    expect(await reportOf(operator)).toMatch(
      /ends with a reconcile that fails:\n {2}- Db \S+db: secrets "db" is forbidden/,
    );
  });

  test('when a fault never hits', async () => {
    const seen = new Set();
    const operator = operatorOf(async ({ metadata }, { client }) => {
      if (seen.has(metadata.uid) || seen.add(metadata.uid).size > 2) return;
      await client.patch(Db, metadata, {});
    });
    expect(await reportOf(operator)).toContain("The fault of 'kill after, step 1: patch Db db' never hit");
  });

  test('beside another copy of the operator', async () => {
    const operator = operatorOf(() => {});
    await cluster.run(operator);
    expect(await reportOf(operator)).toContain('Stop db-operator');
  });
});

test('a right operator passes, with a cluster-scoped kind, workloads, claims and a random password', async () => {
  const namespace = await cluster.namespace();
  const fleets = defineController({
    for: Fleet,
    owns: [Secret, Service, StatefulSet, Deployment],
    async reconcile({ metadata: { name }, spec: { size } }, { apply, client, status }) {
      const metadata = { name, namespace };
      const password = secretText(await client.get(Secret, metadata), 'password') || random();
      await apply(Secret, { metadata, data: secretData({ password }) });
      await apply(Service, { metadata, spec: { type: 'NodePort', ports: [{ port: 80 }] } });
      const podsOf = (app) => ({
        replicas: size,
        selector: { matchLabels: { app } },
        template: { metadata: { labels: { app } }, spec: { containers: [{ name, image: 'db' }] } },
      });
      const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: VOLUME }];
      const set = await apply(StatefulSet, { metadata, spec: { ...podsOf('db'), volumeClaimTemplates } });
      await apply(Deployment, { metadata, spec: podsOf('proxy') });
      status.set({ done: set.status?.readyReplicas === size });
    },
  });
  const fleet = (size) => manifestOf(Fleet, { metadata: { name: 'fleet' }, spec: { size } });
  const operator = defineOperator({ name: 'fleet-operator', controllers: [fleets] });
  const { writes } = await cluster.crashTest(operator, { steps: [fleet(1), fleet(2)], together: true });
  expect(writes).toContain(`step 2: apply StatefulSet ${namespace}/fleet`);
  expect(await cluster.client.list(PersistentVolumeClaim, { namespace })).toEqual([]);
});

test('a right operator passes with a webhook that sees its own writes, and takes the webhook with it', async () => {
  const label = defineMutator({
    for: Db,
    mutate(one) {
      one.metadata.labels = { ...one.metadata.labels, tier: 'free' };
      return one;
    },
  });
  const operator = operatorOf(
    ({ metadata: { name, labels } }, { apply }) =>
      apply(ConfigMap, { metadata: { name }, data: { tier: labels.tier } }),
    { owns: [ConfigMap], finalizer: { name: 'crash.example.com/db', cleanUp() {} } },
  );
  const { cases } = await cluster.crashTest({ ...operator, webhooks: defineWebhooks([label]) });
  expect(cases).toEqual(expect.arrayContaining(['kill after, step 1: patch Db db', 'conflict, deletion: patch Db db']));
  const { metadata } = await cluster.client.create(
    Db,
    { ...db(), metadata: { name: 'db', namespace: 'default' } },
    { dryRun: true },
  );
  expect(metadata.labels).toBeUndefined();
});
