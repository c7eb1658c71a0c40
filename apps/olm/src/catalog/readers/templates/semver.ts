// `olm.semver`: one package's bundle images, by how stable they are. Their versions give the channels and edges.
import { fieldsOf, z } from '@ballast/framework';
import { parseFailFast } from '../../../model/parse-fail-fast.ts';
import { anyCase } from './any-case.ts';
import { channelsOf, type Span } from './semver-channels.ts';
import { imageSchema, type PulledBundle, type Template } from './template.ts';

/** Least stable first. */
const LEVELS = ['candidate', 'fast', 'stable'] as const;
/** Skips grow with the square of this. */
const MAX_IN_LEVEL = 1000;

const bundlesSchema = z.array(anyCase(z.strictObject({ image: imageSchema }))).max(MAX_IN_LEVEL);
const levelSchema = anyCase(z.strictObject({ bundles: bundlesSchema.nullish() })).nullish();
// Strict, since a misspelt level would leave its channels out.
const templateSchema = anyCase(
  z.strictObject({
    schema: z.string(),
    generateMajorChannels: z.boolean().nullish(),
    generateMinorChannels: z.boolean().nullish(),
    defaultChannelTypePreference: z.enum(['major', 'minor', '']).nullish(),
    candidate: levelSchema,
    fast: levelSchema,
    stable: levelSchema,
  }),
);

export function semverTemplate(document: unknown): Template {
  const template = parseFailFast(templateSchema, document);
  const spans = spansOf(template);
  const listedIn = (level: (typeof LEVELS)[number]): string[] =>
    template[level]?.bundles?.map(({ image }) => image) ?? [];
  const images = [...new Set(LEVELS.flatMap(listedIn))];
  if (images.length === 0)
    throw new Error('it lists no bundle. Add an image to the bundles of candidate, fast or stable');

  function objectsWith(bundles: readonly PulledBundle[]): Record<string, unknown>[] {
    const name = packageOf(bundles);
    const byImage = new Map(bundles.map((bundle) => [bundle.image, bundle]));
    const channels = LEVELS.flatMap((level) => {
      const members = listedIn(level).flatMap((image) => byImage.get(image) ?? []);
      refuseTies(level, members);
      return channelsOf(level, members, spans);
    });
    const main = channels.at(-1);
    const head = bundles.find((bundle) => bundle.name === main?.entries.at(-1)?.name);
    return [
      { schema: 'olm.package', name, defaultChannel: main?.name, ...fieldsOf(head?.display.read()) },
      ...channels.map((one) => ({ schema: 'olm.channel', package: name, name: one.name, entries: one.entries })),
    ];
  }
  return { images, packages: [], objectsWith };
}

/** The kinds of channel to make, the preferred one first. */
function spansOf(template: z.output<typeof templateSchema>): Span[] {
  const { generateMajorChannels, generateMinorChannels, defaultChannelTypePreference: preferred } = template;
  const spans: Span[] = !generateMajorChannels ? ['minor'] : generateMinorChannels ? ['minor', 'major'] : ['major'];
  if (!preferred) return spans;
  if (spans.includes(preferred)) return [...new Set([preferred, ...spans])];
  const field = preferred === 'major' ? 'generateMajorChannels' : 'generateMinorChannels';
  throw new Error(`defaultChannelTypePreference is ${preferred}, and there is no such channel. Set ${field} to true`);
}

function packageOf([first, ...rest]: readonly PulledBundle[]): string | undefined {
  const stranger = rest.find(({ packageName }) => packageName !== first?.packageName);
  if (!first || !stranger) return first?.packageName;
  const both = [first, stranger].map(({ image, packageName }) => `${image} is of package ${packageName}`);
  throw new Error(`${both.join(', and ')}. Give each package its own template`);
}

/** Build metadata has no order, so nothing says which of two such bundles upgrades the other. */
function refuseTies(level: string, members: readonly PulledBundle[]): void {
  for (const [version, [first, second]] of Map.groupBy(members, (one) => one.version.replace(/\+.*/, ''))) {
    if (!first || !second) continue;
    if (first === second) throw new Error(`${level} lists ${first.image} twice. Keep one`);
    throw new Error(
      `${level} lists ${first.image} and ${second.image}, which both have the version ${version}. Keep one`,
    );
  }
}
