import { Command, formatJson, Option, parsePort, shutdownSignal, untilAborted } from '@ballast/framework';
import { formatDocuments } from '@ballast/framework/yaml';
import { type Graph, graphOf } from '../catalog/content/graph.ts';
import { type Catalog, describeProblem, isDataLoss, type Problem } from '../catalog/content/model.ts';
import { objectsOf } from '../catalog/content/render.ts';
import { validate } from '../catalog/content/validate.ts';
import { countOf, listOf } from '../model/text.ts';
import { graphAsText, graphsAsMermaid } from './graph.ts';
import {
  addLocationFlags,
  LOCATION,
  type LocationFlags,
  NO_PACKAGE,
  openCatalog,
  openUsableCatalog,
} from './location.ts';
import { outputOption, plain, print, printJson } from './output.ts';

type Flags = LocationFlags & { output: string };

export function catalogCommand(): Command {
  const catalog = new Command('catalog').description('read, check and serve catalogs, with no cluster');
  const command = (name: string, description: string): Command =>
    addLocationFlags(catalog.command(name).description(description).argument('<catalog>', LOCATION));
  command('render', 'print a catalog as a file-based one, in JSON lines')
    .addOption(outputOption('json', 'yaml'))
    .action(render);
  command('validate', 'list every problem, and fail if there is one')
    .addOption(outputOption('text', 'json'))
    .action(check);
  command('graph', "print channels' upgrade graphs")
    .argument('[package]', 'default: all')
    .argument('[channel]', 'default: all')
    .addOption(new Option('--package <name>').hideHelp())
    .addOption(new Option('--channel <name>').hideHelp())
    .addOption(outputOption('text', 'mermaid', 'json'))
    .action((location: string, name: string | undefined, channel: string | undefined, flags: GraphFlags) =>
      graph(location, { package: name, channel, ...flags }),
    );
  command('serve', 'serve the registry gRPC API, with health and reflection')
    .option('-p, --port <number>', '0 for any free port', parsePort, 50_051)
    .option('--host <address>', '0.0.0.0 for every interface', '127.0.0.1')
    .addOption(outputOption('text', 'json'))
    .action(serve);
  return catalog;
}

async function render(location: string, flags: Flags): Promise<void> {
  using catalog = await openUsableCatalog(location, flags);
  const format = (object: unknown): string =>
    flags.output === 'yaml' ? `---\n${formatDocuments([object]).slice(0, -1)}` : formatJson(object);
  await print(objectsOf(catalog).map(format));
  if (catalog.problems.some(isDataLoss)) process.exitCode = 1;
}

async function check(location: string, flags: Flags): Promise<void> {
  using catalog = await openCatalog(location, flags);
  const empty: Problem[] =
    catalog.packages.size > 0 ? [] : [{ severity: 'invalid', file: location, message: `it ${NO_PACKAGE}` }];
  const problems = [...validate(catalog), ...empty].map((problem) => ({
    severity: problem.severity === 'warning' ? 'warning' : 'error',
    file: problem.file,
    package: problem.packageName,
    message: describeProblem(problem),
  }));
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const bundles = [...catalog.packages.values()].reduce((sum, owner) => sum + owner.bundles.size, 0);
  const packages = catalog.packages.size;
  if (errors > 0) process.exitCode = 1;
  const verdict = errors === 0 ? 'valid' : countOf(errors, 'error');
  const lines = [
    ...problems.map(({ severity, message }) => `${severity}: ${plain(message)}`),
    `${countOf(packages, 'package')}, ${countOf(bundles, 'bundle')}: ${verdict}`,
  ];
  await (flags.output === 'json' ? printJson({ valid: errors === 0, packages, bundles, problems }) : print(lines));
}

type GraphFlags = Flags & { package?: string; channel?: string };

async function graph(location: string, flags: GraphFlags): Promise<void> {
  using catalog = await openUsableCatalog(location, flags, flags.package ? [flags.package] : undefined);
  const graphs = graphsIn(catalog, flags);
  if (flags.output === 'json') await printJson(graphs);
  else await print(flags.output === 'mermaid' ? graphsAsMermaid(graphs) : graphs.flatMap(graphAsText));
}

function graphsIn({ packages }: Catalog, { package: name, channel }: GraphFlags): Graph[] {
  const owners = [...packages.values()].filter((owner) => !name || owner.name === name);
  if (owners.length === 0)
    throw new Error(`The catalog has no package ${name ?? ''}. Name ${listOf(packages.keys(), 'or')}.`);
  const all = owners.flatMap((owner) => [...owner.channels.values()].map((one) => ({ owner, one })));
  const chosen = all.filter(({ one }) => !channel || one.name === channel);
  const names = all.map(({ one }) => one.name);
  if (channel && chosen.length === 0) throw new Error(`There is no channel ${channel}. Name ${listOf(names, 'or')}.`);
  return chosen.map(({ owner, one }) => graphOf(owner, one));
}

async function serve(location: string, flags: Flags & { port: number; host: string }): Promise<void> {
  const { host } = flags;
  using catalog = await openUsableCatalog(location, flags);
  const { serveCatalog } = await import('../catalog/grpc/server.ts');
  using server = await serveCatalog(catalog, host, flags.port);
  const stopping = shutdownSignal();
  const [{ port }, packages] = [server, catalog.packages.size];
  const text = `Serving ${countOf(packages, 'package')} on ${host}:${port}`;
  await print([flags.output === 'json' ? JSON.stringify({ host, port, packages }) : text]);
  await untilAborted(stopping);
}
