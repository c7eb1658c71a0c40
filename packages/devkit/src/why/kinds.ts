import { type Client, Discovery, fieldsOf, itemsOf, type ServedKind } from '@ballast/framework';

/** The kinds that a word names as in kubectl: a kind, a plural or a short name, with or without its group. */
export async function kindsNamed(client: Client, word: string): Promise<ServedKind[]> {
  const [name = '', ...rest] = word.toLowerCase().split('.');
  const group = rest.join('.');
  const kinds = (await new Discovery(client).allKinds()).filter(
    (one) => !group || group === one.group || group === `${one.version}.${one.group}`,
  );
  const named = kinds.filter(({ kind, plural }) => name === kind.toLowerCase() || name === plural);
  if (named.length > 0) return named;
  const shortened = await Promise.all(
    [...Map.groupBy(kinds, ({ apiVersion }) => apiVersion)].map(async ([apiVersion, members]) => {
      const path = `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
      const resources = itemsOf(fieldsOf(await client.request({ method: 'GET', path })).resources).map(fieldsOf);
      const plural = resources.find(({ shortNames }) => itemsOf(shortNames).includes(name))?.name;
      return members.filter((one) => one.plural === plural);
    }),
  );
  return shortened.flat();
}
