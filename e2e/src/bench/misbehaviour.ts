// The ways in which a tenant misbehaves in the benchmark `neighbours`. All that hangs is one loopback port of ours.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { READY_ANNOTATION } from '@ballast/cluster';
import { pause, waitFor } from '@ballast/framework';
import { Deployment, Pod, ValidatingWebhookConfiguration } from '@ballast/framework/kinds';
import { CatalogSource, Subscription } from '@ballast/olm-api';
import { type OlmSite, packageOf } from './olm-site.ts';

/** Starts one tenant's misbehaviour, which lasts until the benchmark ends. */
type Misbehave = (namespace: string) => Promise<void>;

/** Each kind prepares what its tenants share. */
export const MISBEHAVIOURS: Record<string, (site: OlmSite, megabytes: number) => Promise<Misbehave>> = {
  /** Three catalogs, and the bundles of two Subscriptions, are on a registry that never answers. */
  async registry(site) {
    const image = `${await hangingAddress(site)}/nothing:latest`;
    const own = await site.pushCatalog('hanging', [...packageOf('a', image), ...packageOf('b', image)]);
    return async (namespace) => {
      await subscribeToOwn(site, namespace, own, ['a', 'b']);
      for (const name of ['x', 'y', 'z'])
        await site.client.create(CatalogSource, { metadata: { namespace, name }, spec: { sourceType: 'grpc', image } });
    };
  },

  async large(site, megabytes) {
    const image = await site.pushCatalog('large', [], megabytes);
    return (namespace) => subscribeToOwn(site, namespace, image, []);
  },

  async poll(site) {
    const image = await site.pushCatalog('polled', await site.publish('polled'));
    const updateStrategy = { registryPoll: { interval: '1s' } };
    return async (namespace) => {
      await subscribeToOwn(site, namespace, image, ['polled']);
      await site.client.patch(CatalogSource, { namespace, name: 'own' }, { spec: { updateStrategy } });
    };
  },

  /** Thirteen dependencies compete for twelve APIs. An edit each second makes the request a new one. */
  async constraints(site) {
    const names = Array.from({ length: 13 }, (_, index) => `pigeon${index}`);
    const needs = names.map((packageName) => ({
      type: 'olm.package.required',
      value: { packageName, versionRange: '>0.0.0' },
    }));
    const holes = names
      .slice(1)
      .map((_, hole) => [{ type: 'olm.gvk', value: { group: 'example.com', version: 'v1', kind: `Hole${hole}` } }]);
    const image = await site.pushCatalog('hard', [
      ...packageOf('hard', 'localhost/unused', [needs]),
      ...names.flatMap((name) => packageOf(name, 'localhost/unused', holes)),
    ]);
    return async (namespace) => {
      await subscribeToOwn(site, namespace, image, ['hard']);
      repeat(site, 1000, (turn) =>
        site.client.patch(Subscription, { namespace, name: 'hard' }, { spec: { versionRange: `<${turn + 2}.0.0` } }),
      );
    };
  },

  /** Its pod fails or recovers every 5 s. The kubelet's shortest back-off is 10 s. */
  async crash(site) {
    const image = await site.pushCatalog('crashing', await site.publish('crashing'));
    return async (namespace) => {
      await subscribeToOwn(site, namespace, image, ['crashing']);
      repeat(site, 5000, async (turn) => {
        const annotations = { [READY_ANNOTATION]: String(turn % 2 === 0) };
        for (const { metadata } of await site.client.list(Pod, { namespace }))
          await site.client.patch(Pod, metadata, { metadata: { annotations } });
      });
    };
  },

  /** Each write of a Role in its namespace times out after 30 s, and two Subscriptions need one. */
  async webhook(site) {
    const url = `https://${await hangingAddress(site)}/`;
    const image = await site.pushCatalog('hooked', [...(await site.publish('a')), ...(await site.publish('b'))]);
    const rules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: ['roles'] }];
    return async (namespace) => {
      const webhook = {
        name: 'hanging.example.com',
        clientConfig: { url },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        rules,
        timeoutSeconds: 30,
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      };
      await site.client.create(ValidatingWebhookConfiguration, { metadata: { name: namespace }, webhooks: [webhook] });
      await subscribeToOwn(site, namespace, image, ['a', 'b']);
    };
  },

  /** Once it is installed, each of its ten edits a second asks for a rollout of its operator. */
  async edits(site) {
    const image = await site.pushCatalog('edited', await site.publish('edited'));
    return async (namespace) => {
      await subscribeToOwn(site, namespace, image, ['edited']);
      repeat(site, 100, async (turn) => {
        if (turn === 0)
          await waitFor('its operator', () => site.client.get(Deployment, { namespace, name: 'edited' }), {
            timeoutMs: Infinity,
            intervalMs: 500,
            signal: site.signal,
          });
        const config = { env: [{ name: 'TURN', value: String(turn) }] };
        return site.client.patch(Subscription, { namespace, name: 'edited' }, { spec: { config } });
      });
    };
  },
};

/** Gives a namespace a catalog of its own, and subscribes to these of its packages. */
export async function subscribeToOwn(
  { client }: OlmSite,
  namespace: string,
  image: string,
  packages: readonly string[],
): Promise<void> {
  await client.create(CatalogSource, { metadata: { namespace, name: 'own' }, spec: { sourceType: 'grpc', image } });
  for (const name of packages) {
    const spec = { name, source: 'own', sourceNamespace: namespace };
    await client.create(Subscription, { metadata: { namespace, name }, spec });
  }
}

/** A step that fails ends the benchmark, since its tenant would otherwise behave. */
function repeat({ signal }: OlmSite, intervalMs: number, step: (turn: number) => Promise<unknown>): void {
  const run = async (): Promise<void> => {
    for (let turn = 0; !signal.aborted; turn++) await Promise.all([step(turn), pause(intervalMs, signal)]);
  };
  run().catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
}

async function hangingAddress({ stack }: OlmSite): Promise<string> {
  const server = createServer((socket) => socket.on('error', () => {}).unref());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stack.defer(() => void server.close());
  const address = server.address();
  return `127.0.0.1:${typeof address === 'object' ? address?.port : ''}`;
}
