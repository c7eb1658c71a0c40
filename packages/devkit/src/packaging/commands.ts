import { Command, type OperatorDefinition } from '@ballast/framework';
import { wiredCrds } from '@ballast/framework/webhook';
import { formatDocuments } from '@ballast/framework/yaml';
import { localPlatform, type Platform } from '@ballast/oci';
import { bundleFilesOf } from './bundle.ts';
import { deployFiles, syncFolder, writeFiles } from './deploy-folder.ts';
import { bundleImage, DEFAULT_BASE, operatorImage, pullBases, push } from './images.ts';
import { manifestsOf, takesNamespaceList } from './manifests.ts';
import { OWN_PROGRAMS, readProgram } from './program.ts';
import { referenceOf } from './reference.ts';
import { release } from './release.ts';
import { missingSettingsNote } from './settings.ts';
import { bundleObstacleOf } from './webhooks.ts';

const OPERATOR = `a bundled operator, or one of: ${OWN_PROGRAMS.join(', ')}`;
/** No one else can publish under this name, so an unedited manifest never pulls a stranger's image. */
const DEFAULT_REGISTRY = 'localhost/ballast';

interface ManifestsFlags {
  registry: string;
  output?: string;
  check?: boolean;
  certManager?: boolean;
  watchNamespace?: string;
}

/** The commands that turn an operator into manifests, images, bundles and docs. */
export function packagingCommands(): Command[] {
  return [manifestsCommand(), imageCommand(), bundleCommand(), releaseCommand(), referenceCommand()];
}

function manifestsCommand(): Command {
  return new Command('manifests')
    .description("print operators' CRDs, RBAC and Deployments, or write them with their charts and bundles to a folder")
    .argument('[operators...]', OPERATOR, [...OWN_PROGRAMS])
    .option('--registry <prefix>', 'where the images are', DEFAULT_REGISTRY)
    .option('--output <folder>', 'write files, in place of printing')
    .option('--check', 'write nothing, and fail if the folder is out of date')
    .option('--cert-manager', "have cert-manager issue webhooks' certificates; default: the operator makes its own")
    .option('--watch-namespace <names>', 'comma-separated: watch only these, with a Role in each; default: all')
    .action(async (names: string[], { registry, output, check, certManager, watchNamespace }: ManifestsFlags) => {
      const programs = await Promise.all(names.map(readProgram));
      const definitions = programs.map(({ definition }) => withWatchNamespaces(definition, watchNamespace));
      const certificates = certManager ? 'cert-manager' : 'self-made';
      for (const one of definitions)
        warn(missingSettingsNote(one, "its Deployment's env"), output && bundleObstacleOf(one));
      if (output) return syncFolder(output, deployFiles(definitions, registry, certificates), check);
      if (check) throw new Error('--check needs --output FOLDER');
      const objects = definitions.flatMap((one) => [
        ...wiredCrds(one, { certificates }),
        ...manifestsOf(one, `${registry}/${one.program}:${one.version}`, certificates),
      ]);
      process.stdout.write(formatDocuments(objects));
    });
}

function withWatchNamespaces(definition: OperatorDefinition, list: string | undefined): OperatorDefinition {
  if (list === undefined) return definition;
  const names = [...new Set(list.split(/[\s,]+/).filter(Boolean))];
  if (names.length === 0 || !names.every((name) => /^[a-z\d]([a-z\d-]*[a-z\d])?$/.test(name)))
    throw new Error(`--watch-namespace must list namespaces, such as team-a,team-b, and is "${list}"`);
  if (!takesNamespaceList(definition))
    throw new Error(`${definition.program} takes no --watch-namespace. Name only the operators that do.`);
  return { ...definition, env: { ...definition.env, WATCH_NAMESPACE: names.join() } };
}

function imageCommand(): Command {
  return new Command('image')
    .description("build an operator's image and push it, with no daemon")
    .argument('<operator>', OPERATOR)
    .requiredOption('--tag <reference>', 'where to push it')
    .option('--base-image <reference>', 'an image with Node 24', DEFAULT_BASE)
    .option('--platform <list>', 'such as linux/amd64,linux/arm64', `linux/${localPlatform().architecture}`)
    .action(async (name: string, { tag, baseImage, platform }: Record<'tag' | 'baseImage' | 'platform', string>) => {
      const program = await readProgram(name);
      const bases = await pullBases(baseImage, platform.split(',').map(parsePlatform));
      console.log(`${tag}@${await push(tag, await operatorImage(program, bases))}`);
    });
}

function bundleCommand(): Command {
  return new Command('bundle')
    .description("make an operator's OLM bundle")
    .argument('<operator>', OPERATOR)
    .requiredOption('--image <reference>', "the operator's image")
    .option('--output <folder>', 'write the bundle as files')
    .option('--tag <reference>', 'push the bundle as an image')
    .action(async (name: string, { image, output, tag }: { image: string; output?: string; tag?: string }) => {
      if (!output && !tag) throw new Error('Say where the bundle goes, with --output FOLDER or --tag REFERENCE');
      const { definition } = await readProgram(name);
      warn(missingSettingsNote(definition, "its Subscription's spec.config.env"));
      if (output) await writeFiles(output, bundleFilesOf(definition, image));
      if (tag) console.log(`${tag}@${await push(tag, await bundleImage(definition, image))}`);
    });
}

function releaseCommand(): Command {
  return new Command('release')
    .description("push operators' images, bundles and catalog, and write manifests and charts that name them by digest")
    .argument('[operators...]', OPERATOR, [...OWN_PROGRAMS])
    .requiredOption('--registry <prefix>', 'where to push')
    .option('--output <folder>', 'where to write', 'release')
    .option('--catalog <name>', "the catalog's image, which will list these operators alone", 'catalog')
    .option('--base-image <reference>', 'an image with Node 24', DEFAULT_BASE)
    .option('--platform <list>', 'those of the nodes', 'linux/amd64,linux/arm64')
    .action(
      async (names: string[], flags: Record<'registry' | 'output' | 'catalog' | 'baseImage' | 'platform', string>) => {
        const programs = await Promise.all(names.map(readProgram));
        warn(...programs.map(({ definition }) => bundleObstacleOf(definition)));
        const bases = await pullBases(flags.baseImage, flags.platform.split(',').map(parsePlatform));
        console.log((await release(programs, bases, flags)).join('\n'));
      },
    );
}

function referenceCommand(): Command {
  return new Command('reference')
    .description("write a Markdown page of each operator's fields, from its schemas")
    .argument('[operators...]', OPERATOR, [...OWN_PROGRAMS])
    .requiredOption('--output <folder>', 'where to write')
    .option('--check', 'write nothing, and fail if the folder is out of date')
    .action(async (names: string[], { output, check }: { output: string; check?: boolean }) => {
      const programs = await Promise.all(names.map(readProgram));
      const pages = programs.map(({ definition }) => [`${definition.program}.md`, referenceOf(definition)] as const);
      await syncFolder(output, new Map(pages), check);
    });
}

/** On standard error, since the manifests may be piped to kubectl. */
function warn(...notes: (string | undefined)[]): void {
  for (const note of notes) if (note) console.error(note);
}

function parsePlatform(text: string): Platform {
  const architecture = /^linux\/(\w+)$/.exec(text.trim())?.[1];
  if (!architecture) throw new Error(`--platform "${text}" must be linux/ and an architecture, such as linux/arm64`);
  return { os: 'linux', architecture };
}
