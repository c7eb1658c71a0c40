import { parseDuration, type ReconcileContext, timestamp } from '@ballast/framework';
import { Service } from '@ballast/framework/kinds';
import type { CatalogSource } from '@ballast/olm-api';
import { bySeverity, describeProblem } from '../../catalog/content/model.ts';
import type { Loaded } from '../../catalog/sources/load.ts';
import { digestOf } from '../../catalog/sources/store.ts';
import { countOf } from '../../model/text.ts';
import { connectionStatus } from './connection.ts';
import type { LoadFailure } from './loader.ts';
import type { Serving } from './registry-service.ts';

type Context = ReconcileContext<CatalogSource>;

const MAX_PROBLEMS_SHOWN = 3;
const MAX_MESSAGE = 4000;

/** What one reconcile has found. With neither `failure` nor `loaded`, a poll's pod is starting, and the status stands. */
interface Findings extends Serving {
  failure: LoadFailure | undefined;
  loaded: Loaded | undefined;
  /** Whether the content has just been replaced. */
  isNew: boolean;
}

export function reportStatus(source: CatalogSource, findings: Findings, context: Context): void {
  const { failure, loaded, service, problem, isNew } = findings;
  const { cache, status } = context;
  if (failure) reportLoadFailure(failure, context);
  else if (loaded) reportLoaded(source, loaded, context);
  else return;
  const facts = {
    state: failure?.state ?? 'READY',
    service: service ?? (loaded?.pod && cache.peek(Service, loaded.pod)),
    address: loaded?.address,
    updatedAt: loaded?.status?.configMapReference?.lastUpdateTime,
    isNew,
  };
  status.set(connectionStatus(source.status, facts, Date.now()));
  const message = `Operators install from it, but OLM cannot serve it to other clients: ${problem ?? ''}`;
  status.flag('NotServed', problem ? { reason: 'NoService', message: message.slice(0, MAX_MESSAGE) } : undefined);
}

function reportLoaded(source: CatalogSource, loaded: Loaded, { status }: Context): void {
  const { packages, problems } = loaded.content.catalog;
  const poll = source.spec.updateStrategy?.registryPoll;
  const interval = poll?.interval && parseDuration(poll.interval) === undefined ? poll.interval : undefined;
  status.set({
    reason: interval && 'InvalidIntervalError',
    message:
      interval &&
      `spec.updateStrategy.registryPoll.interval "${interval}" is not a duration such as 10m, so 15m is used`,
    contentDigest: digestOf(loaded.content),
    configMapReference: undefined,
    ...loaded.status,
  });
  // A poll that finds nothing new writes nothing.
  if (poll) status.setOnChange({ latestImageRegistryPoll: timestamp() });
  const message = `Read ${countOf(packages.size, 'package')} from ${loaded.origin}`;
  status.condition({ type: 'Loaded', status: true, reason: 'ContentRead', message });

  // Warnings are shown too, since each means that something is left out.
  const worst = problems.toSorted(bySeverity).slice(0, MAX_PROBLEMS_SHOWN);
  const shown = worst.map(describeProblem).join('; ').slice(0, MAX_MESSAGE);
  const summary = `${countOf(problems.length, 'problem')}, which \`olm catalog validate\` lists. The rest is served. ${shown}`;
  const isValid = problems.every(({ severity }) => severity === 'warning');
  const reason = isValid ? 'Warnings' : 'InvalidContent';
  if (problems.length === 0) status.condition({ type: 'ContentValid', status: true, reason: 'NoProblems' });
  else status.condition({ type: 'ContentValid', status: isValid, reason, message: summary });
}

function reportLoadFailure({ reason, message: whole }: LoadFailure, { status }: Context): void {
  const message = whole.slice(0, MAX_MESSAGE);
  status.set({ reason, message });
  status.condition({ type: 'Loaded', status: false, reason: reason ?? 'PodStarting', message });
}
