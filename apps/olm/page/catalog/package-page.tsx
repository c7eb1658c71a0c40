import { Button, Grid, Stack, Tabs, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { type ChannelDetails, type PackageDetails, packageSchema } from '../../src/packages/contract.ts';
import { pathOf, useGet } from '../data/api.ts';
import { useDialog } from '../components/dialog.tsx';
import { Heading, Hint, Section } from '../components/layout.tsx';
import { Loaded, Notice } from '../components/states.tsx';
import { SafeLink, SafeMarkdown } from '../components/untrusted.tsx';
import { useScope } from '../data/scope.ts';
import { PackageIcon } from './catalog-page.tsx';
import { InstallForm } from './install-form.tsx';
import { UpgradeGraph } from './upgrade-graph.tsx';

export function PackagePage({ name }: { name: string }): ReactNode {
  const query = { namespace: useScope().namespace, catalog: useSearchParams()[0].get('catalog') ?? undefined };
  const result = useGet(packageSchema, pathOf(['packages', name], query));
  return (
    <Loaded result={result} title={name}>
      {(details) => <Package details={details} />}
    </Loaded>
  );
}

function Package({ details }: { details: PackageDetails }): ReactNode {
  const { displayName, version, provider, catalog, deprecation, description, channels, defaultChannel } = details;
  const dialog = useDialog();
  const usable = channels.find(({ fault }) => !fault)?.name ?? defaultChannel;
  const install = (channel: string, csv = ''): void =>
    dialog.open({
      title: `Install ${displayName}`,
      isWide: true,
      content: <InstallForm details={details} start={{ channel, csv }} />,
    });
  const side = (title: string, lines: ReactNode[]): ReactNode =>
    lines.length > 0 && (
      <Section title={title}>
        {lines.map((line, index) => (
          <Text key={index} component="div" size="sm">
            {line}
          </Text>
        ))}
      </Section>
    );
  return (
    <>
      <Heading
        title={displayName}
        breadcrumbs={[['Catalog', '/']]}
        icon={<PackageIcon card={details} size={56} />}
        subtitle={[version, provider, catalog].filter(Boolean).join(' · ')}
      >
        <Button onClick={() => install(usable)}>Install</Button>
      </Heading>
      <Notice title="This package is deprecated" text={deprecation} />
      {usable !== defaultChannel && (
        <Notice
          text={`Its default channel, ${defaultChannel}, cannot be followed. This page describes channel ${usable}.`}
        />
      )}
      <Section title="Channels">
        <Tabs defaultValue={usable} keepMounted={false}>
          <Tabs.List>
            {channels.map(({ name }) => (
              <Tabs.Tab key={name} value={name}>
                {name}
                {name === defaultChannel && ' (default)'}
              </Tabs.Tab>
            ))}
          </Tabs.List>
          {channels.map((channel) => (
            <Tabs.Panel key={channel.name} value={channel.name} pt="sm">
              <Channel channel={channel} install={(csv) => install(channel.name, csv)} />
            </Tabs.Panel>
          ))}
        </Tabs>
      </Section>
      <Grid>
        <Grid.Col span={{ base: 12, md: 8 }}>
          <Section title="About">
            <SafeMarkdown text={description || 'The catalog has no description of it.'} />
          </Section>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Stack>
            {side(
              'Provided APIs',
              details.apis.map((api) => (
                <>
                  <b>{api.displayName || api.kind}</b>
                  <Hint size="xs">
                    {api.group}/{api.version}
                  </Hint>
                  {api.description}
                </>
              )),
            )}
            {side(
              'Links',
              details.links.map(({ name, url }) => <SafeLink href={url}>{name || url}</SafeLink>),
            )}
            {side(
              'Maintainers',
              details.maintainers.map(({ name, email }) => (
                <>
                  {name} <SafeLink href={`mailto:${encodeURIComponent(email).replace('%40', '@')}`}>{email}</SafeLink>
                </>
              )),
            )}
          </Stack>
        </Grid.Col>
      </Grid>
    </>
  );
}

function Channel({ channel, install }: { channel: ChannelDetails; install: (csv: string) => void }): ReactNode {
  return (
    <Stack gap="xs">
      <Notice color="red" title="This channel cannot be followed" text={channel.fault} />
      <Notice title="This channel is deprecated" text={channel.deprecation} />
      <UpgradeGraph channel={channel} install={install} />
      {channel.deprecatedVersions.map(({ name, message }) => (
        <Text key={name} size="sm">
          <b>{name}</b> is deprecated: {message}
        </Text>
      ))}
    </Stack>
  );
}
