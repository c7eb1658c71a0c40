// An author's own metrics. A definition holds no counts: each manager has its own, and so has each dry run.
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

/** A metric's description, for `defineOperator`. A context's `metric` gives its `Instrument`. */
export interface Metric<Instrument = unknown> {
  readonly name: string;
  /** For the manager. It registers the metric at the first call. */
  instrumentIn(registry: Registry): Instrument;
}

interface MetricOptions<Label extends string> {
  name: string;
  help: string;
  labels?: readonly Label[];
}

type Labels<Label extends string> = Record<Label, string>;

interface Series<Label extends string> {
  /** Drops every series that has these labels, such as those of an object that has gone. */
  remove: (labels: Partial<Labels<Label>>) => void;
}

interface CounterInstrument<Label extends string> extends Series<Label> {
  inc: (labels: Labels<Label>, by?: number) => void;
}

interface GaugeInstrument<Label extends string> extends Series<Label> {
  set: (labels: Labels<Label>, value: number) => void;
}

interface HistogramInstrument<Label extends string> extends Series<Label> {
  observe: (labels: Labels<Label>, value: number) => void;
}

const BUILT_IN = /^(controller_runtime|workqueue|rest_client|leader_election|ballast_cache|process|nodejs)_/;

/** Describes a number that only grows. It throws for a name that Prometheus refuses, or that the framework uses. */
export function defineCounter<Label extends string = never>(
  options: MetricOptions<Label>,
): Metric<CounterInstrument<Label>> {
  return defineMetric(options, (config) => {
    const counter = new Counter<string>(config);
    const { note, remove } = trackSeries(config.labelNames, counter);
    return { inc: (labels, by = 1) => counter.inc(note(labels), by), remove };
  });
}

/** Describes a number that goes up and down. It throws as {@link defineCounter} does. */
export function defineGauge<Label extends string = never>(
  options: MetricOptions<Label>,
): Metric<GaugeInstrument<Label>> {
  return defineMetric(options, (config) => {
    const gauge = new Gauge<string>(config);
    const { note, remove } = trackSeries(config.labelNames, gauge);
    return { set: (labels, value) => gauge.set(note(labels), value), remove };
  });
}

/** Describes a distribution. The default `buckets` suit seconds, from 0.005 to 10. It throws as {@link defineCounter} does. */
export function defineHistogram<Label extends string = never>(
  options: MetricOptions<Label> & { buckets?: readonly number[] },
): Metric<HistogramInstrument<Label>> {
  const buckets = options.buckets && [...new Set(options.buckets)].sort((a, b) => a - b);
  return defineMetric(options, (config) => {
    const histogram = new Histogram<string>({ ...config, ...(buckets && { buckets }) });
    const { note, remove } = trackSeries(config.labelNames, histogram);
    return { observe: (labels, value) => histogram.observe(note(labels), value), remove };
  });
}

function defineMetric<Instrument>(
  { name, help, labels = [] }: MetricOptions<string>,
  create: (config: { name: string; help: string; labelNames: readonly string[]; registers: Registry[] }) => Instrument,
): Metric<Instrument> {
  const invalid = [name, ...labels].find((word) => !/^(?!__)[A-Za-z_]\w*$/.test(word));
  if (invalid !== undefined) throw new Error(`Metric ${name}: write "${invalid}" in letters, digits and underscores.`);
  if (BUILT_IN.test(name)) throw new Error(`Metric ${name}: that prefix is the framework's. Use your operator's name.`);
  if (!help) throw new Error(`Metric ${name}: say in help what it measures.`);
  const instruments = new WeakMap<Registry, Instrument>();
  return {
    name,
    instrumentIn(registry) {
      const instrument = instruments.get(registry) ?? create({ name, help, labelNames: labels, registers: [registry] });
      instruments.set(registry, instrument);
      return instrument;
    },
  };
}

/** prom-client removes a series only by all of its labels, so this remembers which there are. */
function trackSeries(
  names: readonly string[],
  metric: { remove(labels: Labels<string>): void },
): Series<string> & { note: (labels: Labels<string>) => Labels<string> } {
  const known = new Map<string, Labels<string>>();
  const idOf = (labels: Partial<Labels<string>>): string => JSON.stringify(names.map((name) => labels[name]));
  return {
    note(labels) {
      const id = idOf(labels);
      // prom-client keeps the object that it is given, which its caller may change.
      const copy = known.get(id) ?? { ...labels };
      known.set(id, copy);
      return copy;
    },
    remove(labels) {
      // An object's metadata will do for its namespace and name.
      const wanted = Object.entries(labels).filter(([name]) => names.includes(name));
      if (wanted.length === 0 && Object.keys(labels).length > 0) return;
      for (const id of wanted.length === names.length ? [idOf(labels)] : known.keys()) {
        const series = known.get(id);
        if (!series || !wanted.every(([name, value]) => series[name] === value)) continue;
        metric.remove(series);
        known.delete(id);
      }
    },
  };
}
