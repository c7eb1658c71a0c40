import {
  type CacheReader,
  type Controller,
  defineController,
  jsonEqual,
  keyOf,
  type KubeObject,
  lastGenerationOf,
  mergePatch,
  type ObjectRef,
  ownersOf,
  type Rules,
  TerminalError,
  watch,
  withGeneration,
} from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  Deployment,
  Ingress,
  Pod,
  PodDisruptionBudget,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  ServiceMonitor,
} from '@ballast/framework/kinds';
import { CliManager } from '../api/cli-manager.ts';
import { HTTPRoute, ImageConfig, Route } from '../api/foreign-kinds.ts';
import { INDEX_PATH, OPERAND, OPERAND_PODS, OPERAND_PORT, SETTINGS, TRUSTED_CA } from '../api/names.ts';
import * as assets from './assets.ts';
import { dropMisissued, issueOwn, metricsHostOf, SERVICE_CA_ANNOTATIONS, SERVING_CERTIFICATE } from './certificate.ts';
import { type Config, configOf, observe, OBSERVED_KINDS } from './config.ts';
import { type Context, REPLACING } from './context.ts';
import { expose, exposureRefusal } from './exposure.ts';
import { DISCOVERY_RULES, monitor, SCRAPER } from './monitoring.ts';
import { deploymentOf, type OperandSettings, serverRules, valuesOf } from './operand.ts';
import { GRANTING_RIGHTS, grantsFor, NamespaceMetadata, reconcileGrants, revokeGrants } from './outside-grants.ts';
import { reportHealth, reportRemoved, reportUnmanaged, reportUpgradeable } from './status.ts';

export const IMAGE_VARIABLE = 'RELATED_IMAGE_OPERAND_IMAGE';
const SINGLETON = 'cluster';
const ACCESS = [ServiceAccount, ClusterRole, ClusterRoleBinding, Role, RoleBinding];

const everyManager = (_: KubeObject, cache: CacheReader): ObjectRef[] =>
  cache.list(CliManager).map(({ metadata }) => metadata);

/** Runs the operand for the CliManager named `cluster`. */
export function cliManagerController(settings: OperandSettings): Controller {
  const rules = serverRules();
  return defineController({
    for: CliManager,
    owns: [
      ...ACCESS,
      ConfigMap,
      Secret,
      Service,
      Deployment,
      PodDisruptionBudget,
      Route,
      Ingress,
      HTTPRoute,
      ServiceMonitor,
    ],
    watches: [
      watch(Pod, everyManager, { filter: OPERAND_PODS }),
      watch(NamespaceMetadata, everyManager, { when: () => false }),
      ...[...OBSERVED_KINDS, ImageConfig].map((kind) => watch<KubeObject>(kind, everyManager)),
    ],
    // RBAC lets the operator grant only what it holds.
    rights: [
      ...GRANTING_RIGHTS,
      ...rules.cluster.map((rule) => ({ rule, clusterWide: true })),
      ...[...rules.watched, ...rules.own, ...DISCOVERY_RULES, ...SCRAPER.role.rules].map((rule) => ({
        rule,
        clusterWide: false,
      })),
    ],
    degradedOnError: 'Degraded',
    logLevel: ({ metadata, spec }) => (metadata.name === SINGLETON ? spec.operatorLogLevel : undefined),
    async reconcile(manager, context) {
      refuseOthers(manager, context);
      if (manager.spec.managementState === 'Unmanaged') reportUnmanaged(context);
      else if (manager.spec.managementState !== 'Removed') await deploy(manager, settings, rules, context);
      else {
        // Users' Plugins stay.
        await remove(manager, context);
        reportRemoved(context);
      }
    },
    // Once the CliManager has gone the operator may be uninstalled, so its cluster-scoped objects go first.
    finalizer: { name: 'ballast.dev/cli-manager', cleanUp: remove },
  });
}

async function remove(manager: CliManager, context: Context): Promise<void> {
  await context.prune();
  await revokeGrants(manager, context);
}

function refuseOthers({ metadata }: CliManager, { cache }: Context): void {
  if (metadata.name !== SINGLETON) {
    throw new TerminalError(
      'InvalidName',
      `Only the CliManager named "${SINGLETON}" is acted on. Set metadata.name to that.`,
    );
  }
  const binding = cache.peek(ClusterRoleBinding, { name: OPERAND });
  const [owner] = binding ? ownersOf(binding, CliManager) : [];
  if (owner && owner.namespace !== metadata.namespace) {
    throw new TerminalError(
      'AlreadyManaged',
      `CliManager ${keyOf(owner)} already runs the operand. Delete one of the two.`,
    );
  }
}

async function deploy(manager: CliManager, settings: OperandSettings, rules: Rules, context: Context): Promise<void> {
  const { apply, cache, prune, status } = context;
  if (!settings.image)
    throw new TerminalError('NoOperandImage', `Set ${IMAGE_VARIABLE} in the operator's environment.`);
  const { config, unknown } = configOf(manager, await recordObserved(manager, context));
  // Before any refusal, which must not leave the server a right that it should have lost.
  await reconcileGrants(manager, grantsFor(manager, config, cache), context);
  await grant(manager, rules, context);
  const refusal = exposureRefusal(manager, context);
  if (refusal) throw refusal;
  reportUpgradeable(manager, unknown, context);

  // Wherever there are Routes there is a service CA.
  const isOpenShift = cache.serves(Route);
  await connect(manager, isOpenShift, context);
  const url = urlOf(manager, config, await expose(manager, settings.plainHttp, context), settings);
  const data = { [SETTINGS.key]: JSON.stringify({ externalURL: url, registries: config.registries }, undefined, 2) };
  await apply(ConfigMap, { metadata: { name: SETTINGS.name }, data });
  await apply(ConfigMap, {
    metadata: { name: TRUSTED_CA.name, labels: { 'config.openshift.io/inject-trusted-cabundle': 'true' } },
  });
  const generations = manager.status?.generations;
  const deployment = await apply(Deployment, deploymentOf(manager, config, settings), {
    ...REPLACING,
    exact: ['spec.template.spec'],
    lastGeneration: lastGenerationOf(generations, Deployment, { name: OPERAND, namespace: manager.metadata.namespace }),
  });
  status.set({ generations: withGeneration(generations, Deployment, deployment), indexURL: url + INDEX_PATH });
  reportHealth(deployment, context);
  await apply(PodDisruptionBudget, assets.disruptionBudget(valuesOf(manager)));
  await monitor(manager, isOpenShift, context);
  await prune();
}

async function recordObserved(manager: CliManager, { cache, client }: Context): Promise<Record<string, unknown>> {
  const [stored, observed] = [manager.spec.observedConfig ?? {}, observe(manager, cache)];
  if (!jsonEqual(stored, observed))
    await client.patch(CliManager, manager.metadata, { spec: { observedConfig: mergePatch(stored, observed) } });
  return observed;
}

async function grant(manager: CliManager, { cluster, watched, own }: Rules, { apply }: Context): Promise<void> {
  const [metadata, values] = [{ name: OPERAND }, valuesOf(manager)];
  await apply(ServiceAccount, assets.serviceAccount(values), REPLACING);
  await apply(Role, { metadata, rules: [...watched, ...own] }, REPLACING);
  await apply(RoleBinding, assets.roleBinding(values), REPLACING);
  await apply(ClusterRole, { metadata, rules: cluster }, REPLACING);
  await apply(ClusterRoleBinding, assets.clusterRoleBinding(values), REPLACING);
}

/** The two Services, and the certificate of the one for metrics. */
async function connect(manager: CliManager, isOpenShift: boolean, context: Context): Promise<void> {
  const metrics = assets.metricsService(valuesOf(manager));
  if (isOpenShift) metrics.metadata.annotations = SERVICE_CA_ANNOTATIONS;
  await context.apply(Service, assets.service(valuesOf(manager)), REPLACING);
  await context.apply(Service, metrics, REPLACING);
  if (isOpenShift) await dropMisissued(manager, context);
  else await issueOwn(manager, SERVING_CERTIFICATE, [metricsHostOf(manager)], context);
}

function urlOf(
  { metadata }: CliManager,
  { externalURL }: Config,
  host: string | undefined,
  { plainHttp }: OperandSettings,
): string {
  const url =
    externalURL?.replace(/\/+$/, '') ??
    (host ? `https://${host}` : `http://${OPERAND}.${metadata.namespace}.svc:${OPERAND_PORT}`);
  return plainHttp ? url.replace(/^https:/, 'http:') : url;
}
