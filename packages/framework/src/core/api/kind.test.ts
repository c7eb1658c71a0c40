import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineResource } from '../schema/resource.ts';
import { defineKind } from './kind.ts';
import * as kinds from './kinds.ts';

const names = { group: 'example.com', version: 'v1' };

test.each([
  ...Object.values(kinds).map(({ kind, plural }) => [kind, plural]),
  ['SecurityContextConstraints', 'securitycontextconstraints'],
  ['Prometheus', 'prometheuses'],
  ['Gateway', 'gateways'],
  ['DNS', 'dnses'],
])('the plural of %s is guessed as %s', (kind, plural) => {
  expect(defineKind({ ...names, kind }).plural).toBe(plural);
});

test("a resource's default plural stays as it was released, since it names the CRD", () => {
  expect(defineResource({ ...names, kind: 'Settings', spec: z.object({}) }).plural).toBe('settingses');
});
