import { expect, test } from 'vitest';
import { matchLiveTemplate } from './deployments.ts';

const [a, b, c] = ['A', 'B', 'C'].map((name) => ({ name, value: '1' }));
const referring = { name: 'B', value: '$(A)' };
const deployment = (env, annotations) => ({
  spec: { template: { metadata: { annotations }, spec: { containers: [{ name: 'manager', env }] } } },
});

test.each([
  ['only the order differs', [a, b], [b, a]],
  ['one is new, so the pods restart anyway', [a, b, c], [a, b, c]],
  ['one refers to another', [a, referring], [a, referring]],
])('the variables that are applied when %s', (_, wanted, expected) => {
  const { spec } = matchLiveTemplate(deployment([b, a]), deployment(wanted));
  expect(spec.template.spec.containers[0].env).toEqual(expected);
});

test("kubectl's annotation stays on the pods, and no other", () => {
  const kubectl = { 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
  const { spec } = matchLiveTemplate(deployment([], { ...kubectl, old: '' }), deployment([], { new: '' }));
  expect(spec.template.metadata.annotations).toEqual({ ...kubectl, new: '' });
});

const near = { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'zone' }] };
test.each([
  [{ podAntiAffinity: {} }, undefined, { podAntiAffinity: {} }],
  [{ podAntiAffinity: {}, podAffinity: near }, { podAffinity: near }, { podAntiAffinity: {}, podAffinity: near }],
  [{ podAntiAffinity: near }, undefined, undefined],
  [{ podAntiAffinity: {} }, { podAffinity: near }, { podAffinity: near }],
])('the live affinity %j and the wanted %j give %j', (live, wanted, expected) => {
  const withAffinity = (affinity) => ({ spec: { template: { spec: { containers: [], affinity } } } });
  expect(matchLiveTemplate(withAffinity(live), withAffinity(wanted)).spec.template.spec.affinity).toEqual(expected);
});
