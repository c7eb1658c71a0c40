// Renaming a finalizer: Mailboxes that an earlier version made hold the old name, and must still be cleaned up.
import { defineController, defineOperator, defineResource, type Operator, z } from '@ballast/framework';

/** Stands for a mailbox outside the cluster. */
export const Mailbox = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Mailbox',
  spec: z.object({}),
});

/** Calls `close` for each Mailbox that is deleted, under either name. */
export function mailboxOperator(close: (name: string) => Promise<void>): Operator {
  const mailboxes = defineController({
    for: Mailbox,
    reconcile() {},
    // Without `finalizer`, the retired names would only be removed.
    finalizer: { name: 'topics.example.com/mailbox', cleanUp: ({ metadata }) => close(metadata.name) },
    retiredFinalizers: ['topics.example.com/cleanup'],
  });
  return defineOperator({ name: 'mailbox-operator', controllers: [mailboxes] });
}
