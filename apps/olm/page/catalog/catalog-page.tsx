import { Badge, Button, Card as Tile, Group, Select, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import { type Card, cardsSchema, iconSchema } from '../../src/packages/contract.ts';
import { pathOf, useGet } from '../data/api.ts';
import { Heading, Hint, StateBadge } from '../components/layout.tsx';
import { Empty, Loaded, Notice, OtherNamespace } from '../components/states.tsx';
import { Icon } from '../components/untrusted.tsx';
import { useScope } from '../data/scope.ts';

/** Only the cards that are shown fetch their icons. */
const PAGE = 24;

export function CatalogPage(): ReactNode {
  const { namespace } = useScope();
  const result = useGet(cardsSchema, pathOf(['packages'], { namespace }), { live: true, staleTime: 10_000 });
  return (
    <Stack>
      <Heading
        title="Catalog"
        subtitle={namespace ? `What namespace ${namespace} can install` : 'What every namespace can install'}
      />
      <Loaded result={result}>
        {({ cards, problems }) => (
          <>
            {problems.map((problem) => (
              <Notice key={problem} text={problem} />
            ))}
            {cards.length > 0 && <Cards cards={cards} />}
            {cards.length + problems.length === 0 && (
              <Empty title="No packages">Create a CatalogSource, or choose a namespace that has one.</Empty>
            )}
          </>
        )}
      </Loaded>
      <OtherNamespace result={result} />
    </Stack>
  );
}

function Cards({ cards }: { cards: Card[] }): ReactNode {
  const [address, setAddress] = useSearchParams();
  const [filters, setFilters] = useState({ search: '', category: '', provider: '', ...Object.fromEntries(address) });
  const [count, setCount] = useState(PAGE);
  const filter = (change: Partial<typeof filters>): void => {
    setFilters({ ...filters, ...change });
    setCount(PAGE);
    // The Back button then returns to the same search.
    setAddress(
      Object.entries({ ...filters, ...change }).filter(([, value]) => value),
      { replace: true },
    );
  };
  const words = filters.search.toLowerCase().split(/\s+/);
  const found = cards.filter(({ name, displayName, summary, provider, keywords, categories }) => {
    const text = [name, displayName, summary, provider, ...keywords, ...categories].join(' ').toLowerCase();
    return (
      words.every((word) => text.includes(word)) &&
      [provider, ''].includes(filters.provider) &&
      [...categories, ''].includes(filters.category)
    );
  });
  const choice = (field: 'category' | 'provider', label: string, valuesOf: (card: Card) => string[]): ReactNode => (
    <Select
      aria-label={label}
      placeholder={label}
      searchable
      clearable
      clearButtonProps={{ 'aria-label': `Clear ${label}` }}
      limit={100}
      data={[...new Set(cards.flatMap(valuesOf))].filter(Boolean).sort()}
      value={filters[field] || null}
      onChange={(value) => filter({ [field]: value ?? '' })}
    />
  );
  return (
    <>
      <Group>
        <TextInput
          type="search"
          aria-label="Search packages"
          placeholder="Search packages"
          flex={1}
          miw={200}
          value={filters.search}
          onChange={({ target }) => filter({ search: target.value })}
        />
        {choice('category', 'Category', ({ categories }) => categories)}
        {choice('provider', 'Provider', ({ provider }) => [provider])}
        <Text role="status" size="sm" c="dimmed">
          {found.length} of {cards.length}
        </Text>
      </Group>
      {found.length === 0 && <Empty title="No package matches">Try fewer words, or clear a filter.</Empty>}
      <SimpleGrid cols={{ base: 1, xs: 2, md: 3, lg: 4 }}>
        {found.slice(0, count).map((card) => (
          <PackageCard key={`${card.catalog} ${card.name}`} card={card} />
        ))}
      </SimpleGrid>
      {found.length > count && (
        <Button variant="default" onClick={() => setCount(count + 2 * PAGE)}>
          Show more
        </Button>
      )}
    </>
  );
}

export function PackageIcon({ card, size }: { card: Card; size: number }): ReactNode {
  const { name, catalog, displayName, hasIcon } = card;
  const path = pathOf(['packages', name, 'icon'], { namespace: useScope().namespace, catalog });
  const { data } = useGet(iconSchema.nullable(), path, { enabled: hasIcon, staleTime: Infinity });
  return <Icon icon={data} name={displayName} size={size} />;
}

function PackageCard({ card }: { card: Card }): ReactNode {
  const { name, catalog, displayName, provider, summary, categories, deprecation, version } = card;
  return (
    <Tile
      component={Link}
      href={pathOf(['packages', name], { catalog })}
      withBorder
      className="card mantine-focus-auto"
      mih={190}
    >
      <Stack gap="xs" flex={1}>
        <Group wrap="nowrap" gap="sm">
          <PackageIcon card={card} size={44} />
          <div>
            <Text fw={600} lh={1.25} lineClamp={2}>
              {displayName}
            </Text>
            <Hint size="xs" lineClamp={1}>
              {provider}
            </Hint>
          </div>
        </Group>
        <Text size="sm" lineClamp={3}>
          {summary}
        </Text>
        <Group gap={4} mt="auto">
          {deprecation && <StateBadge state="Deprecated" />}
          {[...new Set(categories)].slice(0, 2).map((category) => (
            <Badge key={category} variant="light" tt="none">
              {category}
            </Badge>
          ))}
        </Group>
        <Hint size="xs" truncate>
          {[version, catalog].filter(Boolean).join(' · ')}
        </Hint>
      </Stack>
    </Tile>
  );
}
