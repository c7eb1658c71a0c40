import { crdWith, owning } from './samples.fixture.ts';

export const VERSIONS = ['1.0.0', '1.1.0', '2.0.0'];

/** For `publish`: from 1.1.0 on, the kind Db has `spec.backup`. */
export function withBackupField(name) {
  const text = { type: 'string' };
  return {
    spec: () => owning('Db', `${name}.example.com`),
    others: (version) => [
      crdWith('Db', `${name}.example.com`, { size: text, ...(version !== '1.0.0' && { backup: text }) }),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { version } },
    ],
  };
}

/** An object as a backup tool creates it again: without what the server set, and by default without its owners. */
export function asRestored({ status, metadata, ...body }, { owners = false } = {}) {
  const { name, namespace, labels, annotations, finalizers, ownerReferences } = metadata;
  return {
    ...body,
    metadata: { name, namespace, labels, annotations, finalizers, ...(owners && { ownerReferences }) },
  };
}
