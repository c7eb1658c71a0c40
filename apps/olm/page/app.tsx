import {
  AppShell,
  Autocomplete,
  Button,
  Container,
  Group,
  Select,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { type Session, sessionSchema } from '../src/packages/contract.ts';
import { useGet } from './data/api.ts';
import { CatalogPage } from './catalog/catalog-page.tsx';
import { PackagePage } from './catalog/package-page.tsx';
import { InstalledPage } from './installed/installed-page.tsx';
import { OperatorPage, type OperatorRoute } from './installed/operator-page.tsx';
import { Loaded } from './components/states.tsx';
import { ScopeContext, useShownNamespace } from './data/scope.ts';
import { DialogHost } from './components/dialog.tsx';
import { Heading, Hint } from './components/layout.tsx';

const ALL = 'All namespaces';

export function App(): ReactNode {
  const session = useGet(sessionSchema, '/session', { live: true });
  return session.data ? (
    <Shell session={session.data} refresh={() => void session.refetch()} />
  ) : (
    <Container component="main" py="xl">
      <Loaded result={session} title="Operators">
        {() => null}
      </Loaded>
    </Container>
  );
}

function Shell({ session, refresh }: { session: Session; refresh: () => void }): ReactNode {
  const { namespace, choose } = useShownNamespace(session);
  const [typed, type] = useState<string>();
  const commit = (): void => {
    if (typed !== undefined) choose(typed.trim());
    type(undefined);
  };
  const isInstalled = useLocation()[0].startsWith('/operators');
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme('light', { getInitialValueInEffect: false }) === 'dark' ? 'light' : 'dark';
  const tab = (href: string, label: string, isCurrent: boolean): ReactNode => (
    <Button
      component={Link}
      href={href}
      variant={isCurrent ? 'light' : 'subtle'}
      color={isCurrent ? undefined : 'gray'}
      aria-current={isCurrent ? 'page' : undefined}
    >
      {label}
    </Button>
  );
  return (
    <ScopeContext value={{ session, namespace }}>
      <AppShell header={{ height: { base: 108, sm: 60 } }} padding="lg">
        <AppShell.Header>
          <Group h="100%" px="lg" gap="xs" justify="space-between">
            <Group component="nav" gap="xs">
              <Text fw={700} size="lg" mr="md">
                Operators
              </Text>
              {tab('/', 'Catalog', !isInstalled)}
              {tab('/operators', 'Installed', isInstalled)}
            </Group>
            <Group gap="sm">
              <Hint visibleFrom="md" maw={240} truncate title="The kubeconfig's context">
                {session.context}
              </Hint>
              {session.namespaces ? (
                <Select
                  aria-label="Shown namespace"
                  searchable
                  allowDeselect={false}
                  limit={100}
                  data={[...new Set([ALL, ...session.namespaces, namespace || ALL])]}
                  onDropdownOpen={refresh}
                  value={namespace || ALL}
                  onChange={(value) => choose(value === ALL ? '' : (value ?? ''))}
                />
              ) : (
                <Autocomplete
                  aria-label="Shown namespace"
                  value={typed ?? namespace}
                  onChange={type}
                  onBlur={commit}
                  onKeyDown={({ key }) => key === 'Enter' && commit()}
                />
              )}
              <Button variant="default" onClick={() => setColorScheme(other)}>
                {other === 'dark' ? 'Dark' : 'Light'}
              </Button>
            </Group>
          </Group>
        </AppShell.Header>
        <AppShell.Main>
          <Container size="xl" px={0}>
            <DialogHost>
              <Switch>
                <Route path="/">
                  <CatalogPage />
                </Route>
                <Route path="/packages/:name">{({ name }) => <PackagePage key={name} name={name} />}</Route>
                <Route path="/operators">
                  <InstalledPage />
                </Route>
                <Route path="/operators/:namespace/:name/:api?/:object?/:action?">
                  {({ namespace: home = '', name = '', ...rest }: Partial<OperatorRoute>) => (
                    <OperatorPage place={{ namespace: home, name, ...rest }} />
                  )}
                </Route>
                <Route>
                  <Heading title="There is no such page" breadcrumbs={[['Catalog', '/']]} />
                </Route>
              </Switch>
            </DialogHost>
          </Container>
        </AppShell.Main>
      </AppShell>
    </ScopeContext>
  );
}
