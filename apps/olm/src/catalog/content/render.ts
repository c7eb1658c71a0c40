import { compareText } from '../../model/text.ts';
import type { Catalog, StoredObject } from './model.ts';

/** A catalog as the objects of a file-based one: package by package, and then those of unknown schemas. */
export function* objectsOf({ packages, others }: Catalog): Generator {
  const byName = (members: Map<string, StoredObject>): StoredObject[] =>
    [...members].sort(([a], [b]) => compareText(a, b)).map(([, member]) => member);
  for (const { definition, channels, bundles, deprecations } of packages.values()) {
    for (const stored of [definition, ...byName(channels), ...byName(bundles), deprecations]) {
      if (stored) yield stored.read();
    }
  }
  for (const stored of others) yield stored.read();
}
