import * as z from 'zod';
import { canonicalRegistry, formatReference, type ImageReference, parseReference } from './reference.ts';

const prefix = z
  .string()
  .regex(/^[^\s/]+(\/[^\s:@/]+)*\/?$/, 'expected a registry, with an optional path and no scheme');

/** A {@link MirrorRule} as users write it. */
export const mirrorRuleSchema = z.object({
  source: prefix,
  mirrors: z.array(prefix),
  neverContactSource: z.boolean().optional(),
});

/**
 * Where else to pull the images under `source`: `quay.io`, `quay.io/team`, or `*.example.com` for any host there.
 * The `mirrors` are tried in order, and then the source, unless `neverContactSource` is set.
 */
export type MirrorRule = z.output<typeof mirrorRuleSchema>;

/** Where to look for an image, in order. The rule with the longest source decides. */
export function candidatesOf(image: ImageReference, rules: readonly MirrorRule[]): ImageReference[] {
  const name = `${image.registry}/${image.repository}`;
  const [match] = rules
    .map((rule) => ({ rule, prefix: prefixOf(rule.source, image.registry) }))
    .filter(({ prefix }) => `${name}/`.startsWith(`${prefix}/`))
    .sort((a, b) => b.prefix.length - a.prefix.length || b.rule.source.length - a.rule.source.length);
  if (!match) return [image];
  const rest = formatReference(image).slice(match.prefix.length);
  const mirrored = match.rule.mirrors.map((mirror) => parseReference(mirror.replace(/\/$/, '') + rest));
  return match.rule.neverContactSource ? mirrored : [...mirrored, image];
}

function prefixOf(source: string, registry: string): string {
  if (source.startsWith('*.')) return registry.endsWith(source.slice(1)) ? registry : source;
  return source.replace(/\/$/, '').replace(/^[^/]+/, canonicalRegistry);
}
