import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { krewClient } from '@ballast/cluster';
import { type ServicePort, shellWord } from '@ballast/framework';
import { clusterFolder } from './control-socket.ts';
import { PLUGIN, PLUGIN_SERVICE, SEARCH_SERVICE } from './samples.ts';
import type { Target } from './target.ts';
import type { SampleUrls } from './verify-samples.ts';

/** Writes a file that sets a shell up for the local cluster, and returns its path. */
export async function writeShellSetup({ kubeconfig }: Target): Promise<string> {
  const { PATH, ...env } = (await krewClient(join(clusterFolder(), 'krew'))).env;
  const lines = Object.entries({ KUBECONFIG: kubeconfig, ...env }).map(
    ([name, value]) => `export ${name}=${shellWord(value)}\n`,
  );
  const file = join(clusterFolder(), 'env');
  // This runs from dist/. Only a clone has the folder, since npm links an installed package's commands itself.
  const commands = [join(import.meta.dirname, '../bin/shell')].filter((folder) => existsSync(folder));
  const path = [PATH, ...commands].filter(Boolean).join(delimiter);
  await writeFile(file, `${lines.join('')}export PATH=${shellWord(path)}:"$PATH"\n`);
  return file;
}

export function localSummary(target: Target, urls: SampleUrls & { consoleUrl: string }, shellSetup: string): string {
  const simulated = [
    'SIMULATED: pods. They report that they run, and do not. OLM, both operators and the plugin server',
    'run as local processes. No OpenSearch node runs: that needs Linux and root, or Docker.',
    '',
  ];
  return [
    '',
    'Ballast is running.',
    '',
    ...(target.realPods ? [] : simulated),
    `  console      ${urls.consoleUrl}`,
    `  kubeconfig   ${target.kubeconfig}`,
    `  API server   ${target.client.connection.context.cluster.server}`,
    `  registry     ${target.registry.pushAddress}, which the cluster calls ${target.registry.pullAddress}`,
    `  krew index   ${urls.index}`,
    ...(urls.search ? [`  OpenSearch   ${urls.search}`] : []),
    '',
    `In another terminal, run: . ${shellWord(shellSetup)}`,
    ...thingsToTry(urls),
    '',
    'Ctrl-C or `ballast down` (in a clone, `npm stop`) stops it, and leaves nothing behind.',
  ].join('\n');
}

export function existingSummary({ kubeconfig, client }: Target, urls: SampleUrls | undefined): string {
  const flags = `--kubeconfig ${shellWord(kubeconfig)} --context ${shellWord(client.connection.context.name)}`;
  const forward = ({ namespace, name, port }: ServicePort): string =>
    `  kubectl ${flags} -n ${namespace} port-forward service/${name} ${port} &`;
  return [
    '',
    'OLM and both operators are installed.',
    '',
    ...(urls
      ? [
          'To reach the samples, run:',
          forward(PLUGIN_SERVICE),
          forward(SEARCH_SERVICE),
          ...thingsToTry(urls, ` ${flags}`),
        ]
      : [
          `See them with: kubectl ${flags} get subscriptions,clusterserviceversions -A`,
          'For samples, run this again with --samples.',
        ]),
    '',
    `For the web interface: olm console ${flags}`,
    `To remove what this made: ballast down ${flags}`,
  ].join('\n');
}

function thingsToTry({ index, search }: SampleUrls, flags = ''): string[] {
  const { namespace, name } = SEARCH_SERVICE;
  const login = `kubectl${flags} -n ${namespace} get secret ${name}-admin-password -o go-template='user = admin:{{.data.password | base64decode}}'`;
  return [
    'Then try:',
    `  1. kubectl${flags} get subscriptions,installplans,clusterserviceversions -A`,
    `  2. kubectl krew index add ballast ${index} && kubectl krew install ballast/${PLUGIN} && kubectl ${PLUGIN}`,
    search
      ? `  3. ${login} |\n       curl -k -K - '${search}/notes/_search?q=ship&pretty'`
      : `  3. kubectl -n ${namespace} get opensearchclusters.opensearch.org,statefulsets,pvc`,
  ];
}
