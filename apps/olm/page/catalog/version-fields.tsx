// Which version to install, and whether it stays there.
import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import type { ChannelDetails, PackageDetails } from '../../src/packages/contract.ts';

interface VersionChoice {
  channel: string;
  /** Empty for the newest that can be installed. */
  csv: string;
  stays: boolean;
}

function versionsIn({ channels }: PackageDetails, channel: string): ChannelDetails['graph']['nodes'] {
  return channels.find(({ name }) => name === channel)?.graph.nodes.filter(({ version }) => version) ?? [];
}

/** The Subscription's fields for a choice. A `startingCSV` alone only says where the upgrades begin. */
export function termsOf(
  details: PackageDetails,
  { channel, csv, stays }: VersionChoice,
): { channel: string; startingCsv?: string; versionRange?: string } {
  const chosen = versionsIn(details, channel).find(({ name }) => name === csv);
  return { channel, startingCsv: chosen?.name, versionRange: stays ? chosen?.version : undefined };
}

interface VersionProps {
  details: PackageDetails;
  choice: VersionChoice;
  onChange: (change: Partial<VersionChoice>) => void;
}

export function VersionFields({ details, choice: { channel, csv, stays }, onChange }: VersionProps): ReactNode {
  const versions = versionsIn(details, channel).map(({ name, version = '', deprecated, skipped }) => ({
    value: name,
    label: `${version}${deprecated ? ' (deprecated)' : ''}${skipped ? ' (skipped)' : ''}`,
  }));
  return (
    <>
      <NativeSelect
        label="Channel"
        description="Which versions it follows"
        data-autofocus
        data={details.channels
          .filter(({ fault }) => !fault)
          .map((one) => ({
            value: one.name,
            label: `${one.name}, at ${one.version}${one.deprecation && ' (deprecated)'}`,
          }))}
        value={channel}
        onChange={({ target }) => onChange({ channel: target.value, csv: '' })}
      />
      <NativeSelect
        label="Version"
        description="Which is installed first"
        data={[{ value: '', label: 'The newest' }, ...versions]}
        value={csv}
        onChange={({ target }) => onChange({ csv: target.value })}
      />
      <NativeSelect
        label="Upgrades"
        description={csv ? 'What happens after that version' : 'Choose a version to stay at it'}
        disabled={!csv}
        data={[
          { value: 'stay', label: 'Stay at this version' },
          { value: 'follow', label: 'Follow the channel' },
        ]}
        value={csv && stays ? 'stay' : 'follow'}
        onChange={({ target }) => onChange({ stays: target.value === 'stay' })}
      />
    </>
  );
}
