import { expect, test } from 'vitest';
import { crd, csv } from '../../testing/objects.fixture.ts';
import { owning } from '../../testing/samples.fixture.ts';
import { specWithoutWebhook } from './conversions.ts';

const differing = { v1: ['size'], v2: ['replicas'] };
const webhookdefinitions = [{ type: 'ConversionWebhook', conversionCRDs: ['widgets.example.com'] }];

test.each([
  ['the versions are alike', crd({ v1: ['size'], v2: ['size'] }), [], [[true, true], 'None']],
  ['they differ', crd(differing), [], [[false, true], 'None']],
  ['objects are stored in both', crd(differing, { stored: ['v1', 'v2'] }), [], [[false, true], undefined]],
  ['a successor needs no webhook', crd(differing), [csv('app.v2.0.0', owning('Widget'))], [[true, true], 'None']],
  ["the CRD is a user's", crd(differing, { metadata: { labels: {} } }), [], [[true, true], 'None']],
  ['a successor converts too', crd(differing), [csv('app.v2.0.0', { webhookdefinitions })], undefined],
])('the served versions and the strategy after an uninstall when %s', (_, live, others, expected) => {
  const spec = specWithoutWebhook(live, others);
  expect(spec && [spec.versions.map(({ served }) => served), spec.conversion?.strategy]).toEqual(expected);
});
