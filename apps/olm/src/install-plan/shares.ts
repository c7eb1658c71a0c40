// Which install has which rules and subjects in a role or binding that several share. Without it, rights could only grow.
import { type KubeObject, z } from '@ballast/framework';

const SHARES = 'ballast.dev/shares';
const shareSchema = z.object({ rules: z.array(z.string()).catch([]), subjects: z.array(z.string()).catch([]) });

/** The identities of entries, as in an outline. */
export type Share = z.output<typeof shareSchema>;
/** By `NAMESPACE/PACKAGE`. */
export type Shares = Record<string, Share>;

export function shareOf(outline: object = {}): Share {
  return shareSchema.parse(outline);
}

export function sharesIn({ metadata }: KubeObject): Shares {
  try {
    return z.record(z.string(), shareSchema).parse(JSON.parse(metadata.annotations?.[SHARES] ?? '{}'));
  } catch {
    return {};
  }
}

export function sharesAnnotation(shares: Shares): Record<string, string> {
  return { [SHARES]: JSON.stringify(shares) };
}

/** The entries that one install has, and no other. */
export function soleEntries(shares: Shares, install: string): Share {
  const others = Object.entries(shares).flatMap(([key, share]) => (key === install ? [] : share));
  const sole = (list: keyof Share): string[] =>
    (shares[install]?.[list] ?? []).filter((entry) => !others.some((share) => share[list].includes(entry)));
  return { rules: sole('rules'), subjects: sole('subjects') };
}
