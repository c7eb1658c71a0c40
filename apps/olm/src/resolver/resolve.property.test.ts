// The oracle lists every set of bundles, and shares no code with the resolver.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CatalogBuilder } from '../catalog/content/builder.ts';
import { needs, packageOf, provides, requires } from '../testing/samples.fixture.ts';
import { resolve } from './resolve.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e'];
const KINDS = ['W', 'X', 'Y', 'Z'];
const few = (item, maxLength) => fc.uniqueArray(item, { maxLength, selector: JSON.stringify });
const sometimes = (item) => fc.oneof(fc.constant([]), few(item, 2));

const requirement = fc.oneof(
  fc.record({ kind: fc.constantFrom(...KINDS) }),
  fc.record({ label: fc.constantFrom('red', 'blue') }),
  fc.record({
    name: fc.constantFrom(...NAMES),
    sign: fc.constantFrom('>=', '<=', '='),
    bound: fc.integer({ min: 1, max: 3 }),
  }),
);
const version = fc.record({
  kinds: sometimes(fc.constantFrom(...KINDS)),
  labels: sometimes(fc.constantFrom('red', 'blue')),
  requirements: sometimes(requirement),
  jumps: fc.boolean(),
  tooNew: fc.integer({ min: 0, max: 9 }).map((n) => n === 0),
});
const world = fc.record({
  packages: fc.tuple(...NAMES.map(() => fc.array(version, { minLength: 1, maxLength: 3 }))),
  installed: fc.tuple(...NAMES.map(() => fc.constantFrom(0, 0, 0, 1, 1, 2))),
  subscriptions: fc.shuffledSubarray(NAMES, { minLength: 1, maxLength: 4 }),
});

const meets = (bundle, { kind, label, name, sign, bound }) =>
  kind
    ? bundle.kinds.includes(kind)
    : label
      ? bundle.labels.includes(label)
      : bundle.name === name && { '>=': bundle.n >= bound, '<=': bundle.n <= bound, '=': bundle.n === bound }[sign];
const idOf = ({ name, n }) => `${name}.v${n}.0.0`;

function documentsOf(bundles) {
  const documents = packageOf(
    bundles[0].name,
    bundles.map(({ n }) => `${n}.0.0`),
    (text) => {
      const { kinds, labels, requirements, tooNew } = bundles[parseInt(text) - 1];
      const needOf = ({ kind, label, name, sign, bound }) =>
        kind
          ? requires(kind)
          : label
            ? { type: 'olm.label.required', value: { label } }
            : needs(name, `${sign}${bound}.0.0`);
      const properties = [
        ...kinds.map(provides),
        ...labels.map((label) => ({ type: 'olm.label', value: { label } })),
        ...requirements.map(needOf),
      ];
      return {
        properties: [
          ...properties,
          { type: 'olm.csv.metadata', value: { minKubeVersion: tooNew ? '9.0.0' : '1.0.0' } },
        ],
      };
    },
  );
  for (const { n, jumps } of bundles) if (jumps) documents[1].entries[n - 1].skipRange = `<${n}.0.0`;
  return documents;
}

function oracle(packages, installed, subscriptions) {
  const current = (name) => installed.find((bundle) => bundle.name === name);
  const isMet = (need, set) => set.some((bundle) => meets(bundle, need));
  const newestFirst = (name) => packages[NAMES.indexOf(name)].toReversed();
  const optionsFor = (name, now = current(name)) => {
    if (!now) return newestFirst(name);
    const next = newestFirst(name).filter(({ n, jumps }) => n === now.n + 1 || (jumps && n > now.n));
    return subscriptions.includes(name) ? [...next, now] : [now];
  };
  const binding = (bundle, repaired) =>
    bundle.requirements.filter(
      (need) => !installed.includes(bundle) || isMet(need, installed) || repaired.includes(bundle.name),
    );
  const isValid = (set, repaired = []) =>
    set.every(
      (one) =>
        (installed.includes(one) || !one.tooNew) &&
        binding(one, repaired).every((need) => isMet(need, set)) &&
        set.every(
          (other) =>
            one === other ||
            [one, other].every((x) => installed.includes(x)) ||
            !one.kinds.some((kind) => other.kinds.includes(kind)),
        ),
    );
  let sets = NAMES.reduce(
    (all, name) =>
      all.flatMap((set) => [...optionsFor(name).map((one) => [...set, one]), ...(current(name) ? [] : [set])]),
    [[]],
  ).filter((set) => isValid(set));
  const narrow = (holds) => sets.some(holds) && (sets = sets.filter(holds));

  // Each Subscription is met if it can be, given the older ones.
  const repaired = subscriptions.filter((name) => current(name) && narrow((set) => isValid(set, [name])));
  const admitted = subscriptions.filter(
    (name) => !current(name) && narrow((set) => set.some((one) => one.name === name)),
  );
  // Then each gets its best option that still leaves an answer, and then each requirement does, depth first.
  const pick = (options) => options.find((option) => narrow((set) => set.includes(option)));
  const fixed = installed.filter(({ name }) => !subscriptions.includes(name));
  const chosen = [
    ...fixed,
    ...subscriptions.filter((name) => current(name) || admitted.includes(name)).map((name) => pick(optionsFor(name))),
  ];
  const roots = [...chosen];
  const supply = (owner) => {
    for (const need of binding(owner, repaired)
      .values()
      .filter((one) => !isMet(one, chosen))) {
      chosen.push(pick([...subscriptions, ...NAMES].flatMap(newestFirst).filter((option) => meets(option, need))));
      supply(chosen.at(-1));
    }
  };
  roots.forEach(supply);
  const failed = subscriptions.filter((name) => !repaired.includes(name) && !admitted.includes(name));
  return { chosen, roots, failed, isValid, repaired };
}

async function answerTo(documents, installed, subscriptions) {
  using catalog = await CatalogBuilder.build((builder) => documents.forEach((one) => builder.add(one, 'f')));
  const source = { name: 'main', namespace: 'olm', priority: 0, catalog };
  const { outcomes, groups } = resolve({
    namespace: 'team',
    kubeVersion: '1.34.0',
    sources: [source],
    subscriptions: subscriptions.map((name) => ({ name, packageName: name, source })),
    installed: installed.map((one) => catalog.packages.get(one.name).bundles.get(idOf(one))),
  });
  return {
    outcomes,
    groups: groups.map((group) => ({
      ...group,
      steps: group.steps.map(({ bundle, why }) => ({ id: bundle.name, why })),
    })),
  };
}

test('answers are valid, the most preferred, minimal and independent of the order of input', async () => {
  const seen = { failures: 0, dependencies: 0, joint: 0, heldBack: 0 };
  const property = fc.asyncProperty(world, async ({ packages: raw, installed: majors, subscriptions }) => {
    const packages = raw.map((all, index) => all.map((one, n) => ({ ...one, name: NAMES[index], n: n + 1 })));
    const installed = packages.flatMap((all, index) => all[majors[index] - 1] ?? []);
    const documents = packages.flatMap(documentsOf);
    const answer = await answerTo(documents, installed, subscriptions);
    const after = (groups) => {
      const added = packages
        .flat()
        .filter((one) => groups.some(({ steps }) => steps.some(({ id }) => id === idOf(one))));
      return [...installed.filter(({ name }) => !added.some((one) => one.name === name)), ...added];
    };
    const result = after(answer.groups);
    const { chosen, roots, failed, isValid, repaired } = oracle(packages, installed, subscriptions);

    expect(isValid(result, repaired)).toBe(true);
    expect(subscriptions.filter((name) => answer.outcomes.get(name).failure)).toEqual(failed);
    expect(result).toEqual(expect.arrayContaining(roots));
    expect(chosen).toEqual(expect.arrayContaining(result));
    const dependencies = result.filter((one) => !roots.includes(one));
    for (const one of dependencies)
      expect(
        isValid(
          result.filter((other) => other !== one),
          repaired,
        ),
      ).toBe(false);
    // Plans are approved one by one, so each must be safe without the others, and the others without it.
    for (const group of answer.groups) {
      expect(group.subscriptions).not.toEqual([]);
      expect([isValid(after([group])), isValid(after(answer.groups.filter((other) => other !== group)))]).toEqual([
        true,
        true,
      ]);
    }
    expect(await answerTo(documents.toReversed(), installed.toReversed(), subscriptions)).toEqual(answer);

    seen.failures += Math.sign(failed.length);
    seen.dependencies += Math.sign(dependencies.length);
    seen.joint += Number(answer.groups.some((group) => group.subscriptions.length > 1));
    seen.heldBack += Number([...answer.outcomes.values()].some(({ heldBack }) => heldBack));
  });
  await fc.assert(property, { seed: 11, numRuns: 1500 });
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(50);
});
