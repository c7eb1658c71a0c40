import { createInterface } from 'node:readline/promises';
import type { Command } from '@ballast/framework';
import { describeEntry } from '../packages/uninstall-report.ts';
import { uninstallationOf } from '../console/uninstallation.ts';
import type { Uninstallation } from '../packages/contract.ts';
import { uninstall } from '../packages/uninstall.ts';
import { type ClusterFlags, connect, report, waitingCommand } from './cluster-command.ts';
import { outputOption, plain, print, printJson } from './output.ts';

type Flags = ClusterFlags & { force?: boolean; dryRun?: boolean; output: string };

export function uninstallCommand(): Command {
  return waitingCommand('uninstall', 'remove an operator, and keep its CRDs and their objects')
    .option('--dry-run', 'only list what would go and what would stay')
    .option('--force', 'even if another requires it, it is paused, or its objects have finalizers')
    .addOption(outputOption('text', 'json'))
    .action(async (name: string, flags: Flags) => {
      if (flags.output === 'json' && !flags.dryRun) throw new Error('--output json is for --dry-run.');
      const { client, namespace } = connect(flags);
      const confirm = process.stdin.isTTY && process.stdout.isTTY && !flags.force ? ask : undefined;
      if (!flags.dryRun) return uninstall(client, { namespace, name }, { ...flags, confirm }, report);
      const preview = await uninstallationOf(client, { namespace, name }, flags.force);
      return flags.output === 'json' ? printJson(preview) : print(linesOf(preview));
    });
}

function linesOf({ goes, parts, stays, obstacles, warnings, unknown }: Uninstallation): string[] {
  const sections = {
    'Would go:': goes.map(describeEntry),
    'Would stay:': stays.map(describeEntry),
    'In the way:': obstacles,
    'Warnings:': warnings,
    "Would go too, but OLM keeps a bundle's object that others have changed:": parts.map(describeEntry),
    'Could not be listed:': unknown,
  };
  return Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? [title, ...lines.map((line) => `  ${plain(line)}`)] : [],
  );
}

async function ask(): Promise<boolean> {
  using terminal = createInterface({ input: process.stdin, output: process.stdout });
  return /^y(es)?$/i.test((await terminal.question('Uninstall anyway? [y/N] ')).trim());
}
