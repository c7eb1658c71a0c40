import { defineController, defineOperator, defineResource, definitionOf, z } from '@ballast/framework';
import { podTemplateSpec, toleration } from '@ballast/framework/schemas';
import { expect, test } from 'vitest';
import { referenceOf } from './reference.ts';

test("one of Kubernetes' types takes one row, and a union's rules name their fields", () => {
  const source = z.discriminatedUnion('type', [
    z.object({ type: z.literal('git'), url: z.string().optional() }),
    z.object({ type: z.literal('none') }),
  ]);
  const spec = z.object({ template: podTemplateSpec(), tolerations: z.array(toleration()), source }).partial();
  const Runner = defineResource({ group: 'example.com', version: 'v1', kind: 'Runner', spec });
  const controllers = [defineController({ for: Runner, reconcile() {} })];
  const page = referenceOf(definitionOf(defineOperator({ name: 'runners', controllers })));
  expect(page.split('\n').filter((line) => line.startsWith('| `spec.'))).toEqual([
    '| `spec.template` | Kubernetes `PodTemplateSpec` |  |',
    '| `spec.tolerations` | list of Kubernetes `Toleration` |  |',
    '| `spec.source` | object | Rule for `.url`: may be set only when type is git. |',
    '| `spec.source.type` | `git`, `none` | **Required.** |',
    '| `spec.source.url` | string |  |',
  ]);
});
