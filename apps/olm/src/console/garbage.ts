// What Kubernetes' garbage collector does once some objects are deleted. Owner references decide, through any kind.
import { jsonHash, keyOf } from '@ballast/framework';
import type { UninstallEntry } from '../packages/contract.ts';
import { compareText } from '../model/text.ts';
import type { Relative } from './relatives.ts';

export const CLAIM = 'PersistentVolumeClaim';
export const DATA_KINDS = [CLAIM, 'Secret', 'ConfigMap'];
/** Controllers replace these all the time. A deletion that was bound to them might never go through. */
const TRANSIENT = ['Pod', 'Job', 'ReplicaSet', 'ControllerRevision', 'Endpoints', 'EndpointSlice'];

export const isTransient = ({ kind }: Relative): boolean => TRANSIENT.includes(kind);
const ownersOf = ({ object }: Relative): string[] => (object.metadata.ownerReferences ?? []).map(({ uid }) => uid);

/** The objects that have `some` or `every` owner among `roots` and their descendants. The collector goes by `every`. */
export function descendantsOf(roots: string[], all: readonly Relative[], which: 'some' | 'every'): Set<Relative> {
  const links = all.flatMap((relative) => ownersOf(relative).map((owner) => ({ owner, relative })));
  const dependants = Map.groupBy(links, ({ owner }) => owner);
  const [family, found] = [new Set(roots), new Set<Relative>()];
  const add = (relative: Relative): void => {
    if (family.has(relative.object.metadata.uid)) return;
    family.add(relative.object.metadata.uid);
    found.add(relative);
  };
  const byUid = new Map(all.map((one) => [one.object.metadata.uid, one]));
  for (const owner of family) {
    for (const { relative } of dependants.get(owner) ?? [])
      if (ownersOf(relative)[which]((uid) => family.has(uid))) add(relative);
    contentsOf(byUid.get(owner), all).forEach(add);
  }
  return found;
}

/** What is in a namespace, or of a CRD's kind, goes with that whoever owns it. */
function contentsOf(container: Relative | undefined, all: readonly Relative[]): Relative[] {
  const name = container?.object.metadata.name;
  if (container?.resource === 'namespaces.') return all.filter(({ object }) => object.metadata.namespace === name);
  const isCrd = container?.resource === 'customresourcedefinitions.apiextensions.k8s.io';
  return isCrd ? all.filter(({ resource }) => resource === name) : [];
}

/** What may go: all that goes if each owner that was not found, or is being deleted, goes too. */
export function atRiskOf(roots: string[], all: readonly Relative[]): Set<Relative> {
  const lasting = new Set(all.flatMap(({ object: { metadata } }) => (metadata.deletionTimestamp ? [] : metadata.uid)));
  const doubtful = all.flatMap(ownersOf).filter((uid) => !lasting.has(uid));
  return descendantsOf([...roots, ...doubtful], all, 'every');
}

/** Data first, and then by kind and name. An object outside `home` is named with its namespace. */
export function entriesOf(some: readonly Relative[], home: string | undefined): UninstallEntry[] {
  const rank = (kind: string): number => (kind === CLAIM ? 0 : DATA_KINDS.includes(kind) ? 1 : 2);
  return some
    .map(({ kind, object: { metadata } }) => ({
      kind,
      name: metadata.namespace === home ? metadata.name : keyOf(metadata),
    }))
    .sort((a, b) => rank(a.kind) - rank(b.kind) || compareText(`${a.kind} ${a.name}`, `${b.kind} ${b.name}`));
}

/** It changes when one of these is added, removed or made anew. */
export function hashOf(some: readonly Relative[]): string {
  return jsonHash(some.flatMap((one) => (isTransient(one) ? [] : one.object.metadata.uid)).sort());
}
