import { expect, test } from 'vitest';
import { incompatibility } from './compatibility.ts';

const check = (stated, request, more) =>
  incompatibility(
    { name: 'a.v1', packageName: 'a', compatibility: () => stated, ...more },
    { namespace: 'team', ...request },
  );

test.each([
  [{}, { installModes: ['AllNamespaces'], kubeVersion: '1.30.0' }],
  [{ installModes: ['OwnNamespace'] }, { installModes: ['OwnNamespace'] }],
  [{ installModes: [], minKubeVersion: '9.0.0' }, {}],
  [{ minKubeVersion: '1.30.0' }, { kubeVersion: 'v1.30.0-eks-1' }],
])('a bundle that states %j may run in %j', (stated, request) => {
  expect(check(stated, request)).toBeUndefined();
});

test.each(
  [
    [
      { installModes: ['OwnNamespace'] },
      { installModes: ['AllNamespaces'] },
      {},
      'needs the install mode AllNamespaces',
      false,
    ],
    [{ minKubeVersion: '1.31.0' }, { kubeVersion: 'v1.30.9' }, {}, 'needs Kubernetes 1.31.0', true],
    [{ minKubeVersion: 'new' }, { kubeVersion: 'v1.30.9' }, {}, 'is not a version', true],
    [{}, {}, { isLegacyDeprecated: true }, 'olm.deprecated', false],
    [{}, { takenNames: ['a.v1'] }, {}, 'a.v1 exists', false],
    [
      {},
      { installModes: ['AllNamespaces'], compatibilityFromImages: { get: () => ({ installModes: [] }) } },
      {},
      'supports none',
      false,
    ],
  ].map(([stated, request, more, reason, isKubeVersion]) => ({ stated, request, more, reason, isKubeVersion })),
)('a bundle is ruled out: $reason', ({ stated, request, more, reason, isKubeVersion }) => {
  const obstacle = check(stated, request, more);
  expect([obstacle.reason, obstacle.isKubeVersion ?? false]).toEqual([expect.stringContaining(reason), isKubeVersion]);
});
