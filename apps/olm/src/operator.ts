import { defineOperator, type Operator } from '@ballast/framework';
import * as api from '@ballast/olm-api';
import manifest from '../package.json' with { type: 'json' };
import { CatalogStore } from './catalog/sources/store.ts';
import { catalogSourceController } from './controllers/catalog-source/controller.ts';
import { catalogReadiness } from './controllers/catalog-source/standby.ts';
import { copyCollector, copyController } from './controllers/copies/controller.ts';
import { csvController } from './controllers/csv/controller.ts';
import { orphanCollectors } from './controllers/csv/orphans.ts';
import { installPlanController } from './controllers/install-plan/controller.ts';
import { trialCollector } from './controllers/install-plan/schema-checker.ts';
import { olmConfigController } from './controllers/olm-config/controller.ts';
import { operatorConditionController } from './controllers/operator-condition/controller.ts';
import { operatorGroupController } from './controllers/operator-group/controller.ts';
import { namespaceLabelController } from './controllers/operator-group/namespace-labels.ts';
import { userRolesController } from './controllers/operator-group/user-roles.ts';
import { operatorController } from './controllers/operator/controller.ts';
import { operatorKeepers } from './controllers/operator/keepers.ts';
import { packageRegistration } from './controllers/package-service/controller.ts';
import { ApiClaims } from './controllers/services/api-claims.ts';
import { ClusterVersion } from './controllers/services/cluster-version.ts';
import { GrantKeyStore } from './controllers/services/grant-key.ts';
import { Counters, metricsTask, PlanWarnings, Upgrades } from './controllers/services/metrics.ts';
import { Resolutions } from './controllers/services/resolutions.ts';
import { RunningPlans } from './controllers/services/running-plans.ts';
import type { OlmOptions } from './controllers/services/services.ts';
import { OlmSettings } from './controllers/services/settings.ts';
import { subscriptionController } from './controllers/subscription/controller.ts';
import { singleOlmGuard } from './controllers/takeover/takeover.ts';
import { uninstallController } from './controllers/uninstall/controller.ts';
import { TRIMS } from './model/trims.ts';
import { packageServer } from './package-server/server.ts';
import { ALERTS } from './packaging/alerts.ts';
import { EXTRA_OBJECTS } from './packaging/extra-objects.ts';

/** Names OLM's own image, from which a pod gets a server for an image that only the node can pull. */
export const IMAGE_VARIABLE = 'OLM_IMAGE';

/** OLM: its controllers and the package server in one process, sharing the catalogs. */
export function createOlm(options: OlmOptions = {}): Operator {
  const basics = { store: new CatalogStore(), version: new ClusterVersion(), counters: new Counters() };
  const services = {
    ...options,
    ...basics,
    grantKeys: new GrantKeyStore(),
    apiClaims: new ApiClaims(),
    resolutions: new Resolutions(basics),
    runningPlans: new RunningPlans(),
  };
  const { packagePort, drainMs } = options;
  return defineOperator({
    name: 'olm',
    isolateNamespaces: true,
    settings: OlmSettings,
    metrics: [Upgrades, PlanWarnings],
    controllers: [
      catalogSourceController(services),
      subscriptionController(services),
      uninstallController(services),
      installPlanController(services),
      trialCollector,
      csvController(services),
      ...orphanCollectors,
      operatorGroupController,
      userRolesController,
      namespaceLabelController,
      copyController(),
      copyCollector,
      operatorConditionController,
      operatorController,
      ...operatorKeepers,
      olmConfigController,
      packageRegistration(services),
    ],
    tasks: [
      singleOlmGuard,
      catalogReadiness(services.store),
      metricsTask(services.counters),
      ...(packagePort === undefined ? [] : [packageServer(services.store, packagePort, drainMs)]),
    ],
    trims: TRIMS,
    resources: [
      api.CatalogSource,
      api.Subscription,
      api.InstallPlan,
      api.ClusterServiceVersion,
      api.OperatorGroup,
      api.OperatorGroupV1alpha2,
      api.OperatorCondition,
      api.OperatorConditionV1,
      api.Operator,
      api.OLMConfig,
    ],
    packaging: {
      version: manifest.version,
      displayName: 'Operator Lifecycle Manager',
      description: manifest.description,
      args: ['manager'],
      namespace: api.GLOBAL_CATALOG_NAMESPACE,
      imageEnv: [IMAGE_VARIABLE],
      replicas: 2,
      resources: { requests: { cpu: '20m', memory: '512Mi' }, limits: { memory: '2Gi' } },
      alerts: ALERTS,
      scratchSize: '6Gi',
      extraObjects: EXTRA_OBJECTS,
    },
  });
}
