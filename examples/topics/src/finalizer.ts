// A finalizer: each Bucket stands for storage outside the cluster, which the garbage collector cannot reach.
import { defineController, defineOperator, defineResource, keyOf, type Operator, z } from '@ballast/framework';

/** A provider's client. Both calls must be safe to repeat, since the operator may die just after either. */
export interface Storage {
  ensure(id: string, quotaGiB: number, signal: AbortSignal): Promise<void>;
  /** Succeeds if there is no such bucket. */
  remove(id: string, signal: AbortSignal): Promise<void>;
}

/** Asks for a bucket at the provider. */
export const Bucket = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Bucket',
  spec: z.object({ quotaGiB: z.int().min(1) }),
  status: z.object({ id: z.string().optional() }),
});

/** Keeps one bucket in `storage` for each Bucket. */
export function bucketOperator(storage: Storage): Operator {
  const buckets = defineController({
    for: Bucket,
    // The finalizer is stored before this first runs, so no bucket is ever made that could be left behind.
    async reconcile({ metadata, spec }, { status, signal }) {
      await storage.ensure(keyOf(metadata), spec.quotaGiB, signal);
      status.set({ id: keyOf(metadata) });
    },
    finalizer: {
      name: 'topics.example.com/bucket',
      // By name: a status may never have been written, and a restore changes the uid. While this throws, the Bucket stays.
      cleanUp: ({ metadata }, { signal }) => storage.remove(keyOf(metadata), signal),
    },
  });
  return defineOperator({ name: 'bucket-operator', controllers: [buckets] });
}
