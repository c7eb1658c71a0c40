// The original's metrics. Gauges are read from the caches at each scrape, so a series goes with its object.
import { type CacheReader, defineCounter, type Sample, type Task } from '@ballast/framework';
import { CatalogSource, ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import { Counter, Summary } from 'prom-client';

export const Upgrades = defineCounter({ name: 'csv_upgrade_count', help: 'CSVs that were replaced' });
export const PlanWarnings = defineCounter({
  name: 'installplan_warnings_total',
  help: 'Warnings from the API server while plans were carried out',
});

/** What services count, which outlive any one reconcile. */
export class Counters {
  readonly snapshots = new Counter({
    name: 'catalog_source_snapshots_total',
    help: 'Times that new content was read',
    labelNames: ['namespace', 'name'],
    registers: [],
  });
  readonly resolutions = new Summary({
    name: 'olm_resolution_duration_seconds',
    help: 'Length of each resolution',
    labelNames: ['outcome'],
    percentiles: [0.95, 0.99],
    registers: [],
  });
  /** Reconciles of each Subscription, by its key. */
  readonly syncs = new Map<string, number>();
}

export function metricsTask(counters: Counters): Task {
  return {
    run({ cache, metrics }) {
      for (const metric of [counters.snapshots, counters.resolutions]) {
        metrics.registry.registerMetric<string>(metric);
      }
      for (const [name, [help, labelNames, read]] of Object.entries(sampled(cache, counters)))
        metrics.sampled(name, help, read, labelNames);
      return Promise.resolve();
    },
  };
}

function sampled(cache: CacheReader, { syncs }: Counters): Record<string, [string, string[], () => Sample[]]> {
  const count = (objects: readonly unknown[]): Sample[] => [[{}, objects.length]];
  const csvs = (): { labels: Record<string, string>; phase: string; reason: string }[] =>
    cache.list(ClusterServiceVersion).map(({ metadata: { namespace, name }, spec, status }) => ({
      labels: { namespace, name, version: spec.version ?? '' },
      phase: status?.phase ?? '',
      reason: status?.reason ?? '',
    }));
  const csvLabels = ['namespace', 'name', 'version'];
  return {
    csv_count: ['CSVs, without copies', [], () => count(csvs())],
    install_plan_count: ['InstallPlans', [], () => count(cache.list(InstallPlan))],
    subscription_count: ['Subscriptions', [], () => count(cache.list(Subscription))],
    catalog_source_count: ['CatalogSources', [], () => count(cache.list(CatalogSource))],
    catalogsource_ready: [
      '1 if the catalog is READY',
      ['namespace', 'name'],
      () =>
        cache
          .list(CatalogSource)
          .map(({ metadata: { namespace, name }, status }) => [
            { namespace, name },
            Number(status?.connectionState?.lastObservedState === 'READY'),
          ]),
    ],
    csv_succeeded: [
      '1 if the CSV has Succeeded',
      csvLabels,
      () => csvs().map(({ labels, phase }) => [labels, Number(phase === 'Succeeded')]),
    ],
    csv_abnormal: [
      '1 while the CSV is in any other phase',
      [...csvLabels, 'phase', 'reason'],
      () =>
        csvs()
          .filter(({ phase }) => phase !== 'Succeeded')
          .map(({ labels, ...state }) => [{ ...labels, ...state }, 1]),
    ],
    subscription_sync_total: [
      'Reconciles of each Subscription',
      ['name', 'installed', 'channel', 'package', 'approval'],
      () =>
        cache.list(Subscription).map(({ metadata: { namespace, name }, spec, status }) => [
          {
            name,
            installed: status?.installedCSV ?? '',
            channel: spec.channel ?? '',
            package: spec.name,
            approval: spec.installPlanApproval ?? 'Automatic',
          },
          syncs.get(`${namespace}/${name}`) ?? 0,
        ]),
    ],
  };
}
