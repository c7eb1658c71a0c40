import type { Metrics } from '../observability/metrics.ts';
import type { Metric } from '../observability/own-metrics.ts';
import type { GivenSettings, Settings } from '../process/settings.ts';

/** What every part of a running operator can reach: reconcilers, sources, tasks and admission webhooks. */
export interface OperatorContext {
  /** The values of the operator's settings. */
  settings: <Values>(settings: Settings<Values>) => Values;
  /** One of the operator's own metrics. What a dry run counts is thrown away. */
  metric: <Instrument>(metric: Metric<Instrument>) => Instrument;
  /** A text without the secret settings' values. Errors, Events and the log get this already; status of your own does not. */
  withoutSecrets: (text: string) => string;
}

/** For one run of an operator. It throws if a setting is missing or invalid. */
export function createOperatorContext(
  operator: { name: string; settings?: Settings; metrics: readonly Metric[] },
  { registry }: Metrics,
  given: GivenSettings = {},
): OperatorContext {
  const [values, metrics] = [{ ...given }, new Set(operator.metrics)];
  const [unknown] = Object.keys(values);
  if (operator.settings) operator.settings.parse(values);
  else if (unknown) throw new Error(`Operator ${operator.name} has no settings, and was given ${unknown}`);
  for (const metric of metrics) metric.instrumentIn(registry);
  return {
    withoutSecrets: operator.settings?.hiderOf(values) ?? ((text) => text),
    settings(settings) {
      if (settings !== operator.settings)
        throw new Error(`These settings are not ${operator.name}'s. Give them to defineOperator as \`settings\`.`);
      return settings.parse(values);
    },
    metric(metric) {
      if (!metrics.has(metric))
        throw new Error(`Metric ${metric.name} is not ${operator.name}'s. List it in defineOperator's \`metrics\`.`);
      return metric.instrumentIn(registry);
    },
  };
}
