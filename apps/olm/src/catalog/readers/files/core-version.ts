import { isRecord } from '@ballast/framework';
import { BUNDLE_KINDS } from '../../../bundle/kinds.ts';

const CORE_KINDS = new Set<unknown>(BUNDLE_KINDS.filter(({ group }) => !group).map(({ kind }) => kind));

/** Published bundles have a Service with no `apiVersion`, which opm accepts. A core kind has only one that it can be. */
export function withCoreVersion(document: unknown): unknown {
  const lacksIt = isRecord(document) && CORE_KINDS.has(document.kind) && !('apiVersion' in document);
  return lacksIt ? { apiVersion: 'v1', ...document } : document;
}
