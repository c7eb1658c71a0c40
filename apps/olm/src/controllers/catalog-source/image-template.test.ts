import { expect, test } from 'vitest';
import { fillTemplate } from './image-template.ts';

test.each([
  ['c:v{kube_major_version}.{kube_minor_version}.{kube_patch_version}', 'v1.34.3-eks-1', 'c:v1.34.3'],
  ['c:{kube_version}', 'v1.34.3', 'c:{kube_version}'],
  ['c:{kube_minor_version}', 'unknown', 'c:{kube_minor_version}'],
])('%s on %s is %s', (template, version, image) => {
  expect(fillTemplate(template, version)).toBe(image);
});
