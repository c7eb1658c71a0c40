import { join } from 'node:path';
import {
  allow,
  type BindAddress,
  type Change,
  defineController,
  defineOperator,
  type Filter,
  type Kind,
  type KubeObject,
  listen,
  type Operator,
  pause,
  type Task,
  watch,
  type Watch,
} from '@ballast/framework';
import { ConfigMap, Secret } from '@ballast/framework/kinds';
import { OPERAND, SETTINGS } from '../api/names.ts';
import { Plugin } from '../api/plugin.ts';
import { Archives } from '../store/archives.ts';
import { settingsIn, settingSources } from '../controllers/plugin/registry-settings.ts';
import { createIndexServer } from './http/routes.ts';
import { KrewIndex } from '../store/krew-index.ts';
import { publishedBy } from '../decisions/plugin/validate.ts';
import { Publisher } from '../controllers/plugin/publisher.ts';
import { LIST_PEERS } from '../controllers/plugin/peers.ts';

interface ServerOptions {
  address: BindAddress;
  dataFolder: string;
  /** Where its settings are, and Secrets with a bare name. */
  namespace: string;
  /** What users' krew reaches the server by. Default: what the operator says, or else loopback. */
  externalUrl?: string;
  /** Writes `http://` in download URLs, whatever the external URL says. */
  plainHttp?: boolean;
  /** How long to go on taking requests after being told to stop, while proxies learn of it. */
  drainMs?: number;
}

const SWEEP_MS = 10 * 60_000;
/** How long a slow registry may keep a new replica out of service. */
const WARM_UP_MS = 60_000;

/** Reports each change in the watch's own order, until the process ends: a replica that drains must stay current. */
function follow<T extends KubeObject>(kind: Kind<T>, filter: Filter, handler: (change: Change<T>) => void): Watch {
  return {
    kind,
    filter,
    subscribe(cache) {
      cache.subscribe(kind, filter, handler);
      return () => {};
    },
  };
}

/** The operand. Every replica builds and serves every Plugin, and the leader reports status. */
export function createPluginServer(options: ServerOptions): Operator {
  const { address, dataFolder, namespace, externalUrl, plainHttp, drainMs = 0 } = options;
  const [index, archives] = [new KrewIndex(), new Archives(join(dataFolder, 'archives'))];
  const publisher = new Publisher(index, archives, namespace);
  let listeningSince: number | undefined;
  let warm = false;

  function updateBaseUrl(settings: ConfigMap | undefined): void {
    const url = externalUrl ?? urlIn(settings) ?? `http://127.0.0.1:${address.port}`;
    index.setBaseUrl(plainHttp ? url.replace(/^https:/, 'http:') : url);
  }
  updateBaseUrl(undefined);

  /** Replicas see the same changes in the same order, so each knows every commit that another can have advertised. */
  function updateIndex({ previous, current, replayed }: Change<Plugin>): void {
    const { name = '' } = (current ?? previous)?.metadata ?? {};
    publisher.cancelIfOutdated(name, current);
    index.set(name, current && publishedBy(current));
    if (!replayed) index.commit();
  }

  const plugins = defineController({
    for: Plugin,
    everyReplica: true,
    // Most only wait in the limiter of their registry.
    workers: 512,
    watches: [
      follow(ConfigMap, { namespace, name: SETTINGS.name }, ({ current }) => updateBaseUrl(current)),
      follow(Plugin, {}, updateIndex),
      ...settingSources(namespace).map(({ kind, filter }) =>
        watch(kind, (_, cache) => cache.list(Plugin).map(({ metadata }) => metadata), { filter }),
      ),
    ],
    // In its own namespace. The operator grants what the CliManager allows elsewhere.
    rights: [allow(Secret, ['get', 'list', 'watch']), LIST_PEERS],
    reconcile: (plugin, context) => publisher.reconcile(plugin, context),
    forget({ name }) {
      publisher.forget(name);
      archives.sweep(index.offered());
    },
  });

  const http: Task = {
    beforeControllers: () => Promise.try(() => archives.load()),
    async run(context) {
      const { log, signal } = context;
      const server = createIndexServer({ index, archives, isBuilding: (name) => publisher.isBuilding(name) }, context);
      log.info({ port: await listen(server, address) }, 'Serving the krew index');
      listeningSince = performance.now();
      while (!signal.aborted) {
        archives.sweep(index.offered());
        await pause(SWEEP_MS, signal);
      }
      await pause(drainMs);
      // Downloads under way get to finish, and their connections are not kept.
      const closing = setInterval(() => server.closeIdleConnections(), 50).unref();
      await new Promise((resolve) => server.close(resolve));
      clearInterval(closing);
    },
    // Ready once every Plugin was tried, so that downloads need not wait for builds.
    isReady(cache) {
      if (listeningSince === undefined) return false;
      const isLate = performance.now() > listeningSince + WARM_UP_MS;
      // Never while a copy is awaited: a rollout would then stop an old replica, and lose the last copy of an archive.
      const isDone = ({ metadata: { name } }: Plugin): boolean =>
        !publisher.awaitsCopy(name) && (isLate || publisher.hasTried(name));
      return (warm ||= cache.list(Plugin).every(isDone));
    },
  };

  return defineOperator({
    name: OPERAND,
    leaseName: 'cli-manager-lock',
    controllers: [plugins],
    tasks: [http],
    packaging: { namespace, watches: 'own' },
  });
}

/** Settings that cannot be read are reported by the Plugins that need them, until the operator repairs them. */
function urlIn(settings: ConfigMap | undefined): string | undefined {
  try {
    return settingsIn(settings).externalURL;
  } catch {
    return undefined;
  }
}
