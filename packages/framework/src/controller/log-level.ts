import type { Logger } from 'pino';
import type { KubeObject } from '../core/api/object.ts';
import type { ControllerOptions } from './controller.ts';

const LEVELS = new Map([
  ['Debug', 'debug'],
  ['Trace', 'trace'],
  ['TraceAll', 'trace'],
]);

/** Has each reconcile first set the level of `root`, which its children inherit, as the `logLevel` option says. */
export function withLogLevel<T extends KubeObject>(options: ControllerOptions<T>, root: Logger): ControllerOptions<T> {
  const { logLevel } = options;
  if (!logLevel) return options;
  const normal = root.level;
  let current = 'Normal';
  return {
    ...options,
    reconcile(object, context) {
      const asked = logLevel(object) ?? current;
      const wanted = LEVELS.has(asked) ? asked : 'Normal';
      if (asked !== wanted && asked !== '') {
        const message = `"${asked}" is not a log level, so Normal is used. Write Normal, Debug, Trace or TraceAll.`;
        context.event('Warning', 'OperatorLogLevelInvalid', message);
      }
      if (wanted !== current) {
        root.level = LEVELS.get(wanted) ?? normal;
        context.event('Normal', 'OperatorLogLevelChange', `Operator log level changed from ${current} to ${wanted}`);
        current = wanted;
      }
      return options.reconcile(object, context);
    },
  };
}
