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
import { useSessionStorage } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { type Session, sessionSchema } from '../src/packages/contract.ts';
import { useGet } from './data/api.ts';
import { CatalogPage } from './catalog/catalog-page.tsx';
import { PackagePage } from './catalog/package-page.tsx';
import { InstalledPage } from './installed/installed-page.tsx';
import { OperatorPage, type OperatorRoute } from './installed/operator-page.tsx';
import { Empty, Loaded } from './components/states.tsx';
import { ScopeContext } from './data/scope.ts';
import { Hint } from './components/layout.tsx';

const ALL = 'All namespaces';

export function App(): ReactNode {
  const session = useGet(sessionSchema, '/session');
  return session.data ? (
    <Shell session={session.data} />
  ) : (
    <Container py="xl">
      <Loaded result={session}>{() => null}</Loaded>
    </Container>
  );
}

function Shell({ session }: { session: Session }): ReactNode {
  const [namespace, choose] = useSessionStorage({
    key: `namespace ${session.context}`,
    defaultValue: session.namespaces ? '' : session.namespace,
    getInitialValueInEffect: false,
  });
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
                  data={[ALL, ...session.namespaces]}
                  value={namespace || ALL}
                  onChange={(value) => choose(value === ALL ? '' : (value ?? ''))}
                />
              ) : (
                <Autocomplete
                  aria-label="Shown namespace"
                  defaultValue={namespace}
                  onBlur={({ target }) => choose(target.value.trim())}
                  onKeyDown={({ key, currentTarget }) => key === 'Enter' && choose(currentTarget.value.trim())}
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
                <Empty title="There is no such page" />
              </Route>
            </Switch>
          </Container>
        </AppShell.Main>
      </AppShell>
    </ScopeContext>
  );
}
