import type { MirrorRule } from '@ballast/oci';
import type { MirrorEntry } from '../../api/foreign-kinds.ts';

/** The CliManager's own rules, and the entries of OpenShift's mirror sets. */
export interface MirrorSources {
  own: MirrorRule[];
  forTags: MirrorEntry[];
  forDigests: MirrorEntry[];
}

/** One rule for each source. A pull is both by tag and by digest when the tag was resolved earlier. */
export function mirrorsFor(pull: { byTag: boolean; byDigest: boolean }, sources: MirrorSources): MirrorRule[] {
  const ruleOf = ({ source, mirrors = [], mirrorSourcePolicy }: MirrorEntry): MirrorRule => ({
    source,
    mirrors,
    neverContactSource: mirrorSourcePolicy === 'NeverContactSource',
  });
  const forTags = pull.byTag ? sources.forTags.map(ruleOf) : [];
  let forDigests = pull.byDigest ? sources.forDigests.map(ruleOf) : [];
  // The tag may have been resolved at its own registry. Forbidding that now would fail every other replica's build.
  if (pull.byTag) forDigests = forDigests.map((rule) => ({ ...rule, neverContactSource: false }));
  const bySource = Map.groupBy([...sources.own, ...forTags, ...forDigests], ({ source }) => source);
  return [...bySource].map(([source, rules]) => ({
    source,
    mirrors: [...new Set(rules.flatMap(({ mirrors }) => mirrors))],
    neverContactSource: rules.some((rule) => rule.neverContactSource),
  }));
}
