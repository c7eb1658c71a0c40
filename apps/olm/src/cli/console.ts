import { join } from 'node:path';
import { addKubeconfigFlags, Command, createClient, parsePort, shutdownSignal, untilAborted } from '@ballast/framework';
import { startConsole } from '../console/server.ts';
import { print } from './output.ts';

export function consoleCommand(): Command {
  return addKubeconfigFlags(new Command('console'))
    .description('serve a web interface on loopback, which acts with your kubeconfig and rights')
    .option('--port <number>', 'default: any free one', parsePort, 0)
    .action(async ({ port, ...flags }: { port: number; kubeconfig?: string; context?: string }) => {
      const signal = shutdownSignal();
      const client = createClient({ ...flags, userAgent: 'olm-console' });
      const url = await startConsole({ client, port, signal, pageFolder: join(import.meta.dirname, 'olm-console') });
      await print([
        `The console is at ${url}`,
        'Anyone on this machine who has that address can act as you. Ctrl-C stops it.',
      ]);
      await untilAborted(signal);
      client.close();
    });
}
