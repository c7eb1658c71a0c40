import { expect, test } from 'vitest';
import { OURS } from '../../context/cluster-context.fixture.ts';
import { formatAnnotation, hasCurrentFormat, inStoredFormat } from './template-format.ts';

const render = ({ edit, ...cluster }) => ({
  metadata: {},
  spec: { template: { metadata: { annotations: { ...formatAnnotation(cluster), edit } } } },
});
const stored = ({ metadata, spec }) => ({ metadata: { ...metadata, labels: OURS }, spec });
const released = stored(render({ templateFormat: 1 }));
const upgraded = stored(inStoredFormat(render, {}, { workload: released }));
const edited = stored(inStoredFormat(render, { edit: 'a' }, { workload: upgraded }));

test.each([
  [2, 'a new workload', {}, {}],
  [2, "the original's", {}, { workload: { ...released, metadata: {} } }],
  [1, "the first release's", {}, { workload: released }],
  [1, 'the same, later', {}, { workload: upgraded }],
  [2, 'the same, once it is edited', { edit: 'a' }, { workload: upgraded }],
  [1, 'an edit reverted while an old pod runs', {}, { workload: edited, pods: [released.spec.template] }],
  [2, 'an edit reverted after the last old pod', {}, { workload: edited }],
])('renders format %i for %s', (format, _, cluster, existing) => {
  expect(hasCurrentFormat(inStoredFormat(render, cluster, existing).spec.template)).toBe(format === 2);
});
