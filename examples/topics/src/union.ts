// A discriminated union: the API server holds each Notice to the fields of its `type`, and the compiler narrows by it.
import { defineController, defineOperator, defineResource, z } from '@ballast/framework';

/** Says where a message goes. */
export const Notice = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Notice',
  spec: z.discriminatedUnion('type', [
    z.object({ type: z.literal('Mail'), address: z.string() }),
    z.object({ type: z.literal('Chat'), room: z.string().default('general') }),
  ]),
  status: z.object({ target: z.string().optional() }),
});

const notices = defineController({
  for: Notice,
  reconcile({ spec }, { status }) {
    status.set({ target: spec.type === 'Mail' ? `mailto:${spec.address}` : `#${spec.room}` });
  },
});

/** Shows each Notice's target in its status. */
export const noticeOperator = defineOperator({ name: 'notice-operator', controllers: [notices] });
