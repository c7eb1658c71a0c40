import { formsOf, isCopy, losesRandomPart, MIN_RANDOM_LENGTH, readingsOf } from './copies.ts';
import { type Fields, isUnder, OUTSIDE, type State } from './fields.ts';

/** A field, at the end of the phase with this index. */
interface Place {
  index: number;
  label: string;
  path: string;
}

/** In every clean run, `copy` holds the random value of `source`. */
interface Link {
  source: Place;
  copy: Place;
}

const MAX_SHOWN = 200;

const valueAt = (run: readonly State[], { index, label, path }: Place): string | undefined =>
  run[index]?.get(label)?.get(path);
const countUnder = (fields: Fields, parent: string): number =>
  [...fields.keys()].filter((path) => isUnder(path, parent)).length;
const isSecret = ({ label, path }: Omit<Place, 'index'>): boolean =>
  label.startsWith('Secret ') && isUnder(path, 'data');
const nameOf = ({ label, path }: Omit<Place, 'index'>): string =>
  `${label === OUTSIDE ? 'The outside state' : label}${path && `: ${path}`}`;

/**
 * What the clean runs have in common. A value that differs between them is random: it may be anything, but where they
 * all copied it or kept it from one phase to the next, so must every run.
 */
export class Expectation {
  readonly #runs: readonly (readonly State[])[];
  readonly #phases: readonly string[];
  readonly #random: Place[];
  readonly #links: Link[];

  /** Each run has a state for each of `phases`. */
  constructor(phases: readonly string[], runs: readonly (readonly State[])[]) {
    this.#phases = phases;
    this.#runs = runs;
    this.#random = (runs[0] ?? [])
      .flatMap((state, index) =>
        [...state].flatMap(([label, fields]) => [...fields.keys()].map((path) => ({ index, label, path }))),
      )
      .filter((place) => {
        const values = runs.map((run) => valueAt(run, place) ?? '');
        return new Set(values).size > 1 && values.every(({ length }) => length >= MIN_RANDOM_LENGTH);
      });
    const copies = this.#random.map((copy) => ({
      copy,
      readings: runs.map((run) => readingsOf(valueAt(run, copy) ?? '')),
    }));
    this.#links = this.#random.flatMap((source) => {
      const forms = runs.map((run) => formsOf(valueAt(run, source) ?? ''));
      return copies
        .filter(({ copy }) => copy !== source && copy.index >= source.index)
        .filter(({ readings }) => readings.every((one, which) => isCopy(one, forms[which] ?? [])))
        .map(({ copy }) => ({ source, copy }));
    });
  }

  /** The random values in Secrets that a later phase replaces, in the clean runs themselves. */
  regenerated(isExempt: (label: string) => boolean): string[] {
    const [first = [], ...others] = this.#runs;
    return this.#random
      .filter((place) => isSecret(place) && !isExempt(place.label))
      .flatMap((place) => {
        const [before = '', after] = [valueAt(first, place), valueAt(first, { ...place, index: place.index + 1 })];
        const otherRun = others.map((run) => valueAt(run, place)).find((value) => value !== before) ?? '';
        // A certificate is issued again, with its key, when its hosts change.
        if (after === undefined || before.includes('-----BEGIN ') || !losesRandomPart(before, after, otherRun))
          return [];
        return [`After ${this.#phases[place.index + 1] ?? ''}: ${nameOf(place)} was generated again`];
      });
  }

  /** The objects that some clean runs left and others did not. */
  unsteady(): string[] {
    return this.#phases.flatMap((phase, index) => {
      const labels = new Set(this.#runs.flatMap((run) => [...(run[index]?.keys() ?? [])]));
      return [...labels]
        .filter((label) => this.#runs.some((run) => !run[index]?.has(label)))
        .map((label) => `After ${phase}, ${label} exists in only some of them`);
    });
  }

  /** How the last state of a run differs. */
  differences(run: readonly State[]): string[] {
    const index = run.length - 1;
    const [actual = new Map<string, Fields>(), expected = new Map<string, Fields>()] = [
      run[index],
      this.#runs[0]?.[index],
    ];
    const objects = [...new Set([...expected.keys(), ...actual.keys()])].flatMap((label) => {
      const fields = actual.get(label);
      if (!fields) return [`${label} is missing`];
      if (expected.has(label)) return this.#fieldDifferences(index, label, fields);
      return [/ #\d+$/.test(label) ? `${label} is a duplicate` : `${label} exists, and does not after a clean run`];
    });
    return [...objects, ...this.#brokenLinks(run)];
  }

  #fieldDifferences(index: number, label: string, actual: Fields): string[] {
    const clean = this.#runs.map((run) => run[index]?.get(label) ?? new Map<string, string>());
    const known = new Set(clean.flatMap((fields) => [...fields.keys()]));
    // Where the keys themselves are random, only their number can be compared.
    const loose = new Set(
      [...known].filter((path) => clean.some((fields) => !fields.has(path))).map((path) => commonParent(path, clean)),
    );
    const values = [...new Set([...known, ...actual.keys()])].flatMap((path) => {
      const [value, wanted] = [actual.get(path), new Set(clean.map((fields) => fields.get(path)))];
      if (wanted.has(value) || (wanted.size > 1 && value !== undefined)) return [];
      if (!known.has(path) && [...loose].some((parent) => isUnder(path, parent))) return [];
      return [describe({ label, path }, value, [...wanted][0])];
    });
    const counts = [...loose].flatMap((path) => {
      const [count, [wanted, ...others]] = [
        countUnder(actual, path),
        [...new Set(clean.map((fields) => countUnder(fields, path)))],
      ];
      if (others.length > 0 || count === wanted) return [];
      return [`${nameOf({ label, path })} has ${count} values, and after a clean run ${wanted ?? 0}`];
    });
    return [...values, ...counts];
  }

  #brokenLinks(run: readonly State[]): string[] {
    const broken = this.#links.filter(({ source, copy }) => {
      const [value, copied] = [valueAt(run, source), valueAt(run, copy)];
      return (
        copy.index === run.length - 1 &&
        value !== undefined &&
        copied !== undefined &&
        !isCopy(readingsOf(copied), formsOf(value))
      );
    });
    const texts = new Map<string, string>();
    for (const { source, copy } of broken) {
      const pair = [nameOf(source), nameOf(copy)];
      const problem =
        pair[0] === pair[1]
          ? `has changed since ${this.#phases[source.index] ?? ''}`
          : `no longer matches ${nameOf(source)}`;
      texts.set(pair.toSorted().join(), `${nameOf(copy)} ${problem}`);
    }
    return [...texts.values()];
  }
}

function describe(place: Omit<Place, 'index'>, value: string | undefined, wanted: string | undefined): string {
  if (isSecret(place))
    return `${nameOf(place)} ${value === undefined ? 'is missing' : 'differs from its value after a clean run'}`;
  // Long texts, such as config files, are shown from near their first difference.
  const [ours, theirs] = [value ?? '', wanted ?? ''];
  let same = 0;
  while (same < ours.length && ours[same] === theirs[same]) same++;
  const start = Math.max(0, same - MAX_SHOWN / 2);
  const show = (text: string | undefined): string =>
    text === undefined ? 'not set' : JSON.stringify(`${start > 0 ? '...' : ''}${text.slice(start, start + MAX_SHOWN)}`);
  return `${nameOf(place)} is ${show(value)}, and after a clean run ${show(wanted)}`;
}

/** The longest start of a path that every run has. */
function commonParent(path: string, runs: readonly Fields[]): string {
  const parents = [...path.matchAll(/[.[]/g)].map(({ index }) => path.slice(0, index));
  return parents.findLast((parent) => runs.every((fields) => countUnder(fields, parent) > 0)) ?? '';
}
