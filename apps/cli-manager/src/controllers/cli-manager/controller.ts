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
  rolloutOf,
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
import manifest from '../../../package.json' with { type: 'json' };
import { CliManager } from '../../api/cli-manager.ts';
import { HTTPRoute, ImageConfig, Route } from '../../api/foreign-kinds.ts';
import { INDEX_PATH, OPERAND, OPERAND_PODS, SETTINGS, TRUSTED_CA } from '../../api/names.ts';
import * as assets from '../../decisions/operand/assets.ts';
import { healthConditions, upgradeableCondition } from '../../decisions/operand/conditions.ts';
import { configOf, observe, OBSERVED_KINDS } from '../../decisions/operand/config.ts';
import { ASSET_VALUES, deploymentOf, type OperandSettings } from '../../decisions/operand/deployment.ts';
import { serverUrlOf } from '../../decisions/operand/exposure.ts';
import { bindingOf, grantsFor } from '../../decisions/operand/rbac.ts';
import { type Context, TAKE_OVER } from './context.ts';
import { DISCOVERY_RULES, reconcileMonitoring, SCRAPER } from './monitoring.ts';
import { GRANTED, GRANTING_RIGHTS, NamespaceMetadata, reconcileGrants, revokeGrants } from './namespace-grants.ts';
import { reconcileExposure, reconcileServices } from './networking.ts';
import { OperatorSettings } from './settings.ts';

export const IMAGE_VARIABLE = 'RELATED_IMAGE_OPERAND_IMAGE';
const SINGLETON = 'cluster';
const RBAC = [ServiceAccount, ClusterRole, ClusterRoleBinding, Role, RoleBinding];
const NETWORKING = [Service, Route, Ingress, HTTPRoute];

const allCliManagers = (_: KubeObject, cache: CacheReader): ObjectRef[] =>
  cache.list(CliManager).map(({ metadata }) => metadata);

/** Runs the operand for the CliManager named `cluster`. `rules` are the operand's. */
export function cliManagerController(settings: OperandSettings, rules: Rules): Controller {
  const namespaced = [...rules.watched, ...rules.own, ...DISCOVERY_RULES, ...SCRAPER.role.rules];
  return defineController({
    for: CliManager,
    owns: [...RBAC, ...NETWORKING, ConfigMap, Secret, Deployment, PodDisruptionBudget, ServiceMonitor],
    watches: [
      watch(Pod, allCliManagers, { filter: OPERAND_PODS }),
      watch(NamespaceMetadata, allCliManagers, { when: () => false }),
      ...[...OBSERVED_KINDS, ImageConfig].map((kind) => watch<KubeObject>(kind, allCliManagers)),
    ],
    // RBAC lets the operator grant only what it holds.
    rights: [
      ...GRANTING_RIGHTS,
      ...rules.cluster.map((rule) => ({ rule, clusterWide: true })),
      ...namespaced.map((rule) => ({ rule, clusterWide: false })),
    ],
    degradedOnError: 'Degraded',
    logLevel: ({ metadata, spec }) => (metadata.name === SINGLETON ? spec.operatorLogLevel : undefined),
    async reconcile(manager, context) {
      checkSingleton(manager, context);
      if (manager.spec.managementState === 'Unmanaged') reportUnmanaged(context);
      else if (manager.spec.managementState === 'Removed') await remove(manager, context);
      else await deploy(manager, settings, rules, context);
    },
    // Once the CliManager has gone the operator may be uninstalled, so its cluster-scoped objects go first.
    finalizer: { name: 'ballast.dev/cli-manager', cleanUp: deleteOperand },
  });
}

function reportUnmanaged({ status }: Context): void {
  status.condition({ type: 'Available', status: 'Unknown', reason: 'Unmanaged', message: 'The operand is left alone' });
  // Nothing would bring these up to date.
  for (const type of ['Progressing', 'Degraded', 'Upgradeable', GRANTED]) status.removeCondition(type);
}

async function remove(manager: CliManager, context: Context): Promise<void> {
  const { status } = context;
  await deleteOperand(manager, context);
  status.set({ readyReplicas: 0, generations: undefined, indexURL: undefined, version: undefined });
  for (const type of ['Available', 'Progressing', 'Degraded'])
    status.condition({ type, status: false, reason: 'Removed' });
  status.removeCondition('Upgradeable');
}

/** Deletes only what this CliManager owns. Users' Plugins stay. */
async function deleteOperand(manager: CliManager, context: Context): Promise<void> {
  await context.prune();
  await revokeGrants(manager, context);
}

/** The operand's cluster-scoped objects have fixed names, so two CliManagers would fight over them. */
function checkSingleton({ metadata }: CliManager, { cache }: Context): void {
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
  const { namespace } = manager.metadata;
  // RBAC goes before the next check, or a refused spec would leave the server a right that the user has revoked.
  const caConfigMap = cache.get(ImageConfig, { name: 'cluster' })?.spec?.additionalTrustedCA?.name;
  await reconcileGrants(manager, grantsFor(config, namespace, caConfigMap), context);
  await reconcileRbac(namespace, rules, context);
  if (manager.spec.gateway && !cache.serves(HTTPRoute)) {
    const message = 'spec.gateway: this cluster has no HTTPRoute API. Install the Gateway API, or use spec.ingress.';
    throw new TerminalError('NoGatewayAPI', message);
  }
  status.condition(upgradeableCondition(manager, unknown));

  // Wherever there are Routes there is a service CA.
  const isOpenShift = cache.serves(Route);
  await reconcileServices(manager, isOpenShift, context);
  const host = await reconcileExposure(manager, settings.plainHttp, context);
  const url = serverUrlOf(namespace, { externalURL: config.externalURL, host, plainHttp: settings.plainHttp });
  const data = { [SETTINGS.key]: JSON.stringify({ externalURL: url, registries: config.registries }, undefined, 2) };
  await apply(ConfigMap, { metadata: { name: SETTINGS.name }, data });
  await apply(ConfigMap, {
    metadata: { name: TRUSTED_CA.name, labels: { 'config.openshift.io/inject-trusted-cabundle': 'true' } },
  });
  const generations = manager.status?.generations;
  const imagePullSecrets = context.settings(OperatorSettings).operandImagePullSecrets;
  const deployment = await apply(Deployment, deploymentOf(manager, config, { ...settings, imagePullSecrets }), {
    ...TAKE_OVER,
    exact: ['spec.template.spec'],
    lastGeneration: lastGenerationOf(generations, Deployment, { name: OPERAND, namespace }),
  });
  status.set({ generations: withGeneration(generations, Deployment, deployment), indexURL: url + INDEX_PATH });
  status.set({ readyReplicas: deployment.status?.readyReplicas ?? 0 });
  if (rolloutOf(deployment).state === 'complete') status.set({ version: manifest.version });
  const pods = cache.list(Pod, { ...OPERAND_PODS, namespace });
  for (const condition of healthConditions(deployment, pods)) status.condition(condition);
  await apply(PodDisruptionBudget, assets.disruptionBudget(ASSET_VALUES));
  await reconcileMonitoring(manager, isOpenShift, context);
  await prune();
}

async function recordObserved(manager: CliManager, { cache, client }: Context): Promise<Record<string, unknown>> {
  const [stored, observed] = [manager.spec.observedConfig ?? {}, observe(manager, cache)];
  if (!jsonEqual(stored, observed))
    await client.patch(CliManager, manager.metadata, { spec: { observedConfig: mergePatch(stored, observed) } });
  return observed;
}

async function reconcileRbac(namespace: string, { cluster, watched, own }: Rules, { apply }: Context): Promise<void> {
  const metadata = { name: OPERAND };
  const account = { name: OPERAND, namespace };
  await apply(ServiceAccount, { metadata }, TAKE_OVER);
  await apply(Role, { metadata, rules: [...watched, ...own] }, TAKE_OVER);
  await apply(RoleBinding, bindingOf(metadata, account), TAKE_OVER);
  await apply(ClusterRole, { metadata, rules: cluster }, TAKE_OVER);
  await apply(ClusterRoleBinding, bindingOf(metadata, account, ClusterRole.kind), TAKE_OVER);
}
