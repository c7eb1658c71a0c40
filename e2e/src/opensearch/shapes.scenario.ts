// Small clusters, and the fields that shape a pod.
import { readFile } from 'node:fs/promises';
import { opensearchImage, opensearchPlugin } from '@ballast/cluster';
import { ConfigMap, PersistentVolumeClaim, Pod } from '@ballast/framework/kinds';
import { createLayer } from '@ballast/oci';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { beforeAll, expect, it } from 'vitest';
import { uuidOf } from '../integrity/watchdog.ts';
import { useOpenSearch } from './pods.fixture.ts';
import { PATIENCE } from './site.fixture.ts';
import { pool, specOf } from './specs.ts';

const PLUGIN = 'opensearch-job-scheduler';
const ALONE = ['red health', 'lost quorum'];

describeUnless(whyNoRealPods(), 'small OpenSearch clusters', () => {
  const { open, push, startOperator } = useOpenSearch();
  let site;

  beforeAll(async () => {
    const [image, { zip }] = [await opensearchImage('2.19.1'), await opensearchPlugin(PLUGIN, '2.19.1')];
    const layer = await createLayer([{ path: `zips/${PLUGIN}.zip`, content: await readFile(zip) }]);
    await push('test/with-zip:1', { ...image, layers: [...image.layers, layer] });
    await startOperator();
    site = await open();
  });

  it('runs one manager and a coordinating node on a read-only root, with a plugin, a keystore and a volume', async () => {
    await site.secret('keys', { given: 'passphrase', unused: 'unknown to OpenSearch' });
    await site.apply(ConfigMap, 'words', { data: { 'stop.txt': 'the\n' } });
    const general = {
      image: 'docker.io/test/with-zip:1',
      securityContext: {
        readOnlyRootFilesystem: true,
        runAsNonRoot: true,
        allowPrivilegeEscalation: false,
        capabilities: { drop: ['ALL'] },
      },
      pluginsList: [`file:///zips/${PLUGIN}.zip`],
      keystore: [{ secret: { name: 'keys' }, keyMappings: { given: 'reindex.ssl.secure_key_passphrase' } }],
      additionalVolumes: [
        { name: 'words', path: '/usr/share/opensearch/config/words', configMap: { name: 'words' }, restartPods: true },
      ],
      command: 'bin/opensearch-keystore list && exec ./opensearch-docker-entrypoint.sh',
    };
    const probes = { readiness: { command: ['curl', '-sf', 'localhost:9200'] } };
    await site.create(specOf([pool('nodes', 1, undefined, { probes }), pool('front', 1, [])], { general }));
    await site.operations.ready();
    expect(await site.nodes('name,node.role')).toEqual([
      { name: 'search-front-0', 'node.role': '-' },
      { name: 'search-nodes-0', 'node.role': 'dm' },
    ]);
    expect(await site.search.ask('/_cat/plugins?format=json&h=component')).toEqual(
      Array(2).fill({ component: PLUGIN }),
    );
    expect(await site.logOf('search-nodes-0')).toContain('reindex.ssl.secure_key_passphrase');
    await site.data.import({ shards: 2, replicas: 0 });
  });

  it('restarts both when that volume changes', async () => {
    const before = Object.values(await site.uids());
    await site.underWrites(async () => {
      await site.apply(ConfigMap, 'words', { data: { 'stop.txt': 'ship\n' } });
      await expect
        .poll(async () => Object.values(await site.uids()).filter((uid) => before.includes(uid)), PATIENCE)
        .toEqual([]);
      await site.operations.ready();
    }, ALONE);
    const body = {
      tokenizer: 'standard',
      filter: [{ type: 'stop', stopwords_path: 'words/stop.txt' }],
      text: 'the ship',
    };
    expect((await site.search.ask('/_analyze', { method: 'POST', body })).tokens).toMatchObject([{ token: 'the' }]);
  });

  it('grows volumes and then replicas as disks fill, up to its bounds, and leaves the spec alone', async () => {
    // The volumes are folders of this machine's disk, so they are always as full as that.
    const autoscaling = { thresholdPercent: 1, maxDiskSize: '2Gi', maxReplicas: 2, cooldown: '1s' };
    await site.operations.edit((spec) => {
      spec.confMgmt = { autoScaler: true };
      spec.nodePools = [{ ...spec.nodePools[0], autoscaling }];
    });
    const { spec } = await site.operations.get();
    await site.underWrites(() =>
      expect.poll(() => site.condition('Degraded'), PATIENCE).toMatchObject({ reason: 'AutoscalingLimit' }),
    );
    expect((await site.events('Autoscaled')).map(({ message }) => message.replace(/.*gets /, ''))).toEqual([
      'volumes of 2Gi',
      '2 nodes',
    ]);
    expect((await site.get(PersistentVolumeClaim, 'data-search-nodes-1')).status.capacity.storage).toBe('2Gi');
    expect(await site.nodes()).toEqual([{ name: 'search-nodes-0' }, { name: 'search-nodes-1' }]);
    expect((await site.operations.get()).spec).toEqual(spec);
    await site.close();
  });

  it('drains each node on an emptyDir before it restarts', async () => {
    site = await open();
    await site.create(specOf([pool('nodes', 2, undefined, { persistence: { emptyDir: {} } })]));
    await site.operations.ready();
    await site.data.import({ shards: 4, replicas: 0 });
    await site.underWrites(() => site.operations.restart());
  });

  it('bootstraps an empty cluster, and warns, once every emptyDir is lost', async () => {
    const uuid = await uuidOf(site.search);
    for (const { metadata } of await site.search.pods()) await site.client.delete(Pod, metadata);
    await expect.poll(() => site.events('EmptyDirRecovery'), PATIENCE).toHaveLength(1);
    await site.operations.ready();
    expect(await uuidOf(site.search)).not.toBe(uuid);
  });
});
