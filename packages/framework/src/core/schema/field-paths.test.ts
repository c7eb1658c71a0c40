import { expect, test } from 'vitest';
import * as z from 'zod';
import { crdOf, defineResource } from './resource.ts';

const scale = { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' };
const versionWith = (options) =>
  crdOf(
    defineResource({
      group: 'example.com',
      version: 'v1',
      kind: 'Pool',
      spec: z.object({
        size: z.int().default(1),
        spare: z.int().optional(),
        name: z.string(),
        parts: z.array(z.object({ size: z.int() })),
        labels: z.record(z.string(), z.string()),
      }),
      status: z.object({ size: z.int().optional() }),
      ...options,
    }),
  ).spec.versions[0];

test('paths that fit go into the CRD', () => {
  expect(versionWith({ scale, selectableFields: ['.spec.name', '.spec.labels.tier', '.spec.name'] })).toMatchObject({
    subresources: { status: {}, scale },
    selectableFields: [{ jsonPath: '.spec.name' }, { jsonPath: '.spec.labels.tier' }],
  });
});

test.each([
  [
    { scale: { ...scale, specReplicasPath: '.spec.sise' } },
    'scale.specReplicasPath is .spec.sise, but the schema has no',
  ],
  [{ scale: { ...scale, specReplicasPath: '.spec.parts.size' } }, 'Name a field that is in no list'],
  [{ scale: { ...scale, specReplicasPath: '.spec.name' } }, 'must name a field of type integer'],
  [{ scale: { ...scale, specReplicasPath: '.spec.spare' } }, 'Make the field required, or give it a default'],
  [{ scale: { ...scale, statusReplicasPath: '.spec.size' } }, 'must start with .status.'],
  [{ scale: { ...scale, labelSelectorPath: '.spec.labels' } }, 'must name a field of type string'],
  [{ scale, status: undefined }, 'the schema has no field status'],
  [{ selectableFields: ['.metadata.name'] }, 'must start with .spec. or .status.'],
  [{ selectableFields: ['.spec.constructor'] }, 'the schema has no field constructor'],
  [{ selectableFields: ['.spec.parts'] }, 'must name a field of type string or integer or boolean'],
  [{ selectableFields: [...'abcdefghi'].map((key) => `.spec.labels.${key}`) }, '8 at most'],
])('refuses %j', (options, message) => {
  expect(() => versionWith(options)).toThrow(message);
});
