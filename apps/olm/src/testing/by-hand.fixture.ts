import { ClusterServiceVersion } from '@ballast/olm-api';
import { csvOf, installOf } from './samples.fixture.ts';

/** Applies `<name>.v1.0.0` with no Subscription, and so with no rights. `edit` changes its Deployment's spec. */
export function applyByHand(team, name, { edit, ...spec } = {}) {
  const { deployments } = installOf(name, '1.0.0', edit).spec;
  delete deployments[0].spec.template.spec.serviceAccountName;
  const install = { strategy: 'deployment', spec: { deployments } };
  return team.create(ClusterServiceVersion, `${name}.v1.0.0`, csvOf(name, '1.0.0', { install, ...spec }).spec);
}
