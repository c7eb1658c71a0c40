import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  addManagerFlags,
  Command,
  loadConnection,
  type LogLevel,
  type ManagerFlags,
  parseBindAddress,
  runManager,
} from '@ballast/framework';
import { OPERAND_PORT } from '../api/names.ts';
import { externalUrlSchema } from '../api/settings.ts';
import { createPluginServer } from '../server/server.ts';

interface StartFlags extends ManagerFlags {
  port: string;
  host?: string;
  externalUrl?: string;
  dataDir?: string;
  v?: string;
  serveArtifactsInHttp?: boolean;
}

/** In a pod, how long it takes for proxies to stop sending requests. */
const DRAIN_MS = 5000;
const SHUTDOWN_MS = 55_000;

/** `cli-manager start`. */
export function startCommand(): Command {
  return addManagerFlags(new Command('start').description('serve the Plugins of the cluster to krew'))
    .option('--port <number>', 'the port of the index', String(OPERAND_PORT))
    .option('--host <address>', 'the interface to listen on; default: all in a pod, and loopback elsewhere')
    .option(
      '--external-url <url>',
      "what users' krew reaches this server by; default: the operator's setting, or http://127.0.0.1:PORT",
    )
    .option('--data-dir <folder>', 'where archives are kept; default: a temporary folder')
    .option('-v <verbosity>', 'the log level as a number: 2, 4, 6 or 8')
    .action(start);
}

async function start(flags: StartFlags): Promise<void> {
  const port = /^[1-9]\d*$/.test(flags.port) ? parseBindAddress(`:${flags.port}`)?.port : undefined;
  if (!port) throw new Error(`--port must be a number from 1 to 65535, and is "${flags.port}"`);
  const { externalUrl } = flags;
  if (externalUrl !== undefined && !externalUrlSchema.safeParse(externalUrl).success) {
    throw new Error(`--external-url must be a URL such as https://plugins.example.com, and is "${externalUrl}"`);
  }
  const { inCluster, context } = loadConnection(flags);
  const { host = inCluster ? undefined : '127.0.0.1' } = flags;
  const dataFolder = flags.dataDir ?? (await mkdtemp(join(tmpdir(), 'cli-manager-')));
  try {
    const server = createPluginServer({
      address: { host, port },
      externalUrl,
      dataFolder,
      namespace: context.namespace,
      plainHttp: flags.serveArtifactsInHttp,
      drainMs: inCluster ? DRAIN_MS : 0,
    });
    await runManager(server, {
      gracefulShutdownTimeout: SHUTDOWN_MS,
      ...flags,
      logLevel: flags.v ? levelOf(flags.v) : flags.logLevel,
    });
  } finally {
    if (!flags.dataDir) await rm(dataFolder, { recursive: true, force: true });
  }
}

/** Go programs write `-v=4`, which arrives here as `=4`. */
function levelOf(text: string): LogLevel {
  const verbosity = Number(text.replace(/^=/, ''));
  if (verbosity >= 6) return 'trace';
  return verbosity >= 4 ? 'debug' : 'info';
}
