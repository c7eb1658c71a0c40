import { allow, type CacheReader, type Controller, defineController, timestamp } from '@ballast/framework';
import {
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Event,
  Pod,
  Secret,
  Service,
  ServiceAccount,
} from '@ballast/framework/kinds';
import { ClusterServiceVersion, type InstallPlan, OperatorCondition } from '@ballast/olm-api';
import { csvsIn } from '../../model/chain.ts';
import { recordedGrant } from '../../model/grant.ts';
import { COPIES, CsvCopy, ORIGINALS, RBAC_KINDS, REGISTRATIONS } from '../../model/kinds.ts';
import { CLEANUP_FINALIZER } from '../../model/ownership.ts';
import { unfinishedPlans } from '../../model/plan-progress.ts';
import { targetsOf } from '../../model/plan-target.ts';
import { Upgrades } from '../services/metrics.ts';
import type { OlmServices } from '../services/services.ts';
import { isOriginalPackageServer, ORIGINAL_DEPLOYMENTS } from '../takeover/takeover.ts';
import { cleanUp } from './cleanup.ts';
import { retirementDelayMs, statusAfter, transitionsTo } from './phases.ts';
import { reconcileCsv } from './reconcile.ts';
import { CSV_WATCHES } from './watches.ts';

/** Runs each CSV's Deployments once its requirements are met, and retires it when its successor works. */
export function csvController(services: OlmServices): Controller {
  return defineController({
    for: ClusterServiceVersion,
    filter: ORIGINALS,
    workers: 8,
    // A status with no `observedGeneration` marks a CSV that the Go OLM installed. We set it only together with
    // `status.grant`, or that CSV would lose its RBAC.
    observeGeneration: false,
    owns: [Deployment, Service, Secret],
    watches: CSV_WATCHES,
    reads: [{ kind: CsvCopy, filter: COPIES }, ...ORIGINAL_DEPLOYMENTS],
    rights: [
      allow(ClusterServiceVersion, ['delete']),
      allow(ServiceAccount, ['create', 'patch', 'impersonate']),
      allow(ConfigMap, ['get']),
      allow(Pod, ['list']),
      allow(Event, ['list']),
      allow(CustomResourceDefinition, ['patch']),
      ...[...RBAC_KINDS, ...REGISTRATIONS, OperatorCondition].map((kind) => allow(kind, ['create', 'patch', 'delete'])),
    ],
    async reconcile(csv, context) {
      const { cache, client, status } = context;
      // We serve PackageManifests ourselves. Left there, the Go OLM's CSV would take the APIService back.
      if (isOriginalPackageServer(csv)) {
        await client.delete(ClusterServiceVersion, csv.metadata);
        return;
      }
      if (csv.status?.reason === 'Copied' || awaitsItsPlan(csv, cache)) return;
      const grant = recordedGrant(csv);
      status.set({ observedGeneration: csv.metadata.generation, ...(grant && { grant }) });
      const waitMs = retirementDelayMs(csv, csvsIn(cache, csv.metadata.namespace), Date.now());
      if (waitMs > 0) {
        context.requeueAfter(waitMs);
        return;
      }
      const result = await reconcileCsv(csv, services, context);
      if (!result) return;
      for (const { phase, reason, message } of transitionsTo(result, csv.status)) {
        context.event(phase === 'Failed' ? 'Warning' : 'Normal', reason, message);
      }
      status.set(statusAfter(result, csv.status, timestamp()));
      await status.save();
      // Only a CSV whose successor has succeeded gets here. What the successor has not adopted is deleted with it.
      if (result.phase === 'Deleting' && (await client.delete(ClusterServiceVersion, csv.metadata)))
        context.metric(Upgrades).inc({});
    },
    finalizer: { name: CLEANUP_FINALIZER, cleanUp },
  });
}

/** While a plan is still writing a new CSV's RBAC, reporting it as missing would only be noise. */
function awaitsItsPlan({ metadata: { namespace, name }, status }: ClusterServiceVersion, cache: CacheReader): boolean {
  const isWriting = (plan: InstallPlan): boolean =>
    plan.spec.approved && !plan.status?.message && targetsOf(plan).some(({ csv }) => csv === name);
  return !status?.grant && !status?.phase && unfinishedPlans(cache, namespace).some(isWriting);
}
