// A restore as Velero makes it: every object is created again, with a new uid and no status.
import {
  fieldsOf,
  isList,
  jsonEqual,
  type Manifest,
  type OwnerReference,
  withMergePatch,
  isManifest,
} from '@ballast/framework';
import { isBuiltIn } from './fields.ts';
import type { Stage } from './stage.ts';
import { type Found, idOf, type Stored } from './world.ts';

export type Owners = 'no' | 'stale';

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob'];
const PRECIOUS = ['Secret', 'PersistentVolumeClaim', ...WORKLOADS];
const CONTAINERS = ['Namespace', 'CustomResourceDefinition'];
/** The garbage collector would delete a child with stale owners, whatever the operator does. It spares one with an owner of an unknown kind. */
const PIN: OwnerReference = { apiVersion: 'crash-test.ballast.dev/v1', kind: 'Pin', name: 'pin', uid: 'pin' };
const JOB_LABELS = { 'controller-uid': null, 'batch.kubernetes.io/controller-uid': null };
/** What ties an object to the cluster that it was saved from, as merge patches. */
const UNTIE: Record<string, (spec: Record<string, unknown>) => object> = {
  Service: ({ clusterIP }) => (clusterIP === 'None' ? {} : { spec: { clusterIP: null, clusterIPs: null } }),
  PersistentVolumeClaim: () => ({
    metadata: {
      annotations: { 'pv.kubernetes.io/bind-completed': null, 'pv.kubernetes.io/bound-by-controller': null },
    },
    spec: { volumeName: null },
  }),
  Job: () => ({
    metadata: { labels: JOB_LABELS },
    spec: { selector: null, template: { metadata: { labels: JOB_LABELS } } },
  }),
};

/** Whether an object is part of the end state. Of what Kubernetes derives, only a claim holds anything. */
export const counts = ({ isDerived, kind }: Found): boolean => !isDerived || kind.kind === 'PersistentVolumeClaim';

/** Restores the objects while the operator is down, starts it, and names the harm that it does. */
export async function harmOfRestore(stage: Stage, objects: readonly Found[], owners: Owners): Promise<string[]> {
  const stays = ({ kind }: Found): boolean => CONTAINERS.includes(kind.kind);
  const saved = objects.filter((found) => counts(found) && !found.original && !stays(found));
  const restored = new Map<string, Stored>();
  const id = ({ kind, object }: Found): string => idOf(kind, object.metadata);
  await stage.whileDown(async () => {
    await stage.world.remove(stays);
    // Claims and Secrets come before the workloads that would make their own, and custom resources last.
    const rank = ({ kind }: Found): number => (isBuiltIn(kind.apiVersion) ? Number(kind.group !== '') : 2);
    for (const found of saved.toSorted((a, b) => rank(a) - rank(b)))
      restored.set(id(found), await stage.stagehand.create(found.kind, asRestored(found.object, owners)));
  });
  const hadStatus = new Set(saved.filter(({ object }) => object.status !== undefined).map(id));
  const lacksStatus = (found: Found): boolean => hadStatus.has(id(found)) && found.object.status === undefined;
  const after = await stage.rest((all) => all.filter(lacksStatus).map((found) => `the status of ${id(found)}`));

  const isPrecious = (found: Found): boolean => PRECIOUS.includes(found.kind.kind) && counts(found) && !found.original;
  const nameOf = ({ kind, object }: Found): string => `${kind.kind} ${object.metadata.name}`;
  const harmed = saved.filter(isPrecious).flatMap((found) => {
    const harm = harmTo(restored.get(id(found)), after.find((one) => id(one) === id(found))?.object);
    return harm.map((text) => `${nameOf(found)}${text}`);
  });
  const added = after.filter((found) => isPrecious(found) && !restored.has(id(found)));
  return [...harmed, ...added.map((found) => `${nameOf(found)} was made beside the restored objects`)];
}

function asRestored({ status, metadata, ...body }: Stored, owners: Owners): Manifest {
  const { name, namespace, labels, annotations, finalizers } = metadata;
  const ownerReferences =
    owners === 'stale' && isList(metadata.ownerReferences) ? [...metadata.ownerReferences, PIN] : undefined;
  const plain = { ...body, metadata: { name, namespace, labels, annotations, finalizers, ownerReferences } };
  const untied = withMergePatch(plain, UNTIE[body.kind]?.(fieldsOf(body.spec)) ?? {});
  return isManifest(untied) ? untied : plain;
}

function harmTo(before: Stored | undefined, after: Stored | undefined): string[] {
  if (!before || after?.metadata.uid !== before.metadata.uid || after.metadata.deletionTimestamp)
    return [' was deleted'];
  const keys = Object.entries(fieldsOf(before.data)).filter(([key, value]) => fieldsOf(after.data)[key] !== value);
  const [was, is] = [fieldsOf(before.spec), fieldsOf(after.spec)];
  return [
    ...keys.map(([key]) => `: data.${key} was generated again`),
    ...(Number(is.replicas) < Number(was.replicas) ? [' was scaled down'] : []),
    ...(jsonEqual(was.template, is.template) ? [] : [': spec.template has changed, which restarts its pods']),
  ];
}
