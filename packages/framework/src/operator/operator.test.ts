import { expect, test } from 'vitest';
import { defineController } from '../controller/controller.ts';
import { Pod } from '../core/api/kinds.ts';
import { defineGauge } from '../observability/own-metrics.ts';
import { defineOperator } from './operator.ts';

const finalizer = { name: 'example.com/pods', cleanUp() {} };
const controller = (options) => defineController({ for: Pod, reconcile() {}, ...options });
const gauge = () => defineGauge({ name: 'size', help: 'Size' });

test.each([
  ['a leaderOnly task cannot have', () => ({ tasks: [{ leaderOnly: true, run() {}, isReady: () => true }] })],
  ['two metrics are named size', () => ({ metrics: [gauge(), gauge()] })],
  [
    'is its current finalizer',
    () => ({ controllers: [controller({ finalizer, retiredFinalizers: [finalizer.name] })] }),
  ],
  [
    "is Kubernetes' own",
    () => ({ controllers: [controller({ retiredFinalizers: ['kubernetes.io/pvc-protection'] })] }),
  ],
  [
    'is the finalizer of controller pod',
    () => ({
      controllers: [controller({ finalizer }), controller({ name: 'b', retiredFinalizers: [finalizer.name] })],
    }),
  ],
])('a definition is refused: %s', (message, parts) => {
  expect(() => defineOperator({ name: 'pods', controllers: [], ...parts() })).toThrow(message);
});
