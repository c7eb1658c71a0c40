// Turns what a plan recorded into the changes that would really happen, one after another.
import { groupOf, type KubeObject } from '../core/api/object.ts';
import { type Cascade, idOf, type Subject } from './cascade.ts';
import { diffOf } from './diff.ts';
import type { Rehearsal } from './rehearsal.ts';
import type { RecordedChange } from './write-recorder.ts';

/** A change, and the object under which it is shown. */
interface Outcome extends RecordedChange {
  author: Subject | undefined;
}

export function idOfChange({ before, after }: RecordedChange): string {
  const { apiVersion = '', kind = '', metadata = { name: '' } } = after ?? before ?? {};
  return idOf({ kind, group: groupOf(apiVersion) }, metadata);
}

/** `edits` are the changes that the files made, before any reconcile. */
export function outcomesOf(rehearsal: Rehearsal, cascade: Cascade, edits: readonly RecordedChange[]): Outcome[] {
  const { subjects, authors } = cascade;
  const changes = new Map(rehearsal.recorder.changes.map((change) => [idOfChange(change), change]));
  const edited = edits.flatMap((edit): Outcome[] => {
    const id = idOfChange(edit);
    const [{ after } = { after: edit.before }, author] = [changes.get(id), subjects.get(id)];
    changes.delete(id);
    const isKept =
      edit.after &&
      after?.metadata.uid === edit.after.metadata.uid &&
      diffOf(withoutFinalizers(edit.after), withoutFinalizers(after), rehearsal.secrets).length === 0;
    if (isKept) return [{ before: edit.before, after, author }];
    // An edit takes effect even if the operator then undoes it, so the two must not cancel out.
    return [
      { ...edit, author },
      { before: edit.after, after, author: authors.get(id) ?? author },
    ];
  });
  const written = [...edited, ...[...changes].map(([id, change]) => ({ ...change, author: authors.get(id) }))];
  return [...written, ...collected(written, rehearsal)];
}

function withoutFinalizers(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, finalizers: undefined } };
}

/** The cached objects that the garbage collector would delete with their owners. Pods are told of with their workloads. */
function collected(written: readonly Outcome[], { cache, orphaning }: Rehearsal): Outcome[] {
  const gone = new Map<string, Subject | undefined>();
  for (const { before, after, author } of written)
    if (before && before.metadata.uid !== after?.metadata.uid && !orphaning.has(before.metadata.uid))
      gone.set(before.metadata.uid, author);
  const candidates = gone.size > 0 ? cache.everything().filter(({ kind }) => kind !== 'Pod') : [];
  const found: Outcome[] = [];
  for (let known = 0; known < gone.size;) {
    known = gone.size;
    for (const before of candidates) {
      const { uid, ownerReferences: owners = [] } = before.metadata;
      if (!owners[0] || gone.has(uid) || !owners.every((owner) => gone.has(owner.uid))) continue;
      const author = gone.get(owners[0].uid);
      gone.set(uid, author);
      found.push({ before, author });
    }
  }
  return found;
}
