import { existsSync } from 'node:fs';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jsonHash } from '@ballast/framework';
import type { ImageRecipe, Layer, TarEntry } from '@ballast/oci';
import { run } from '../process/run.ts';
import { condaEnvironment } from '../tools/conda.ts';
import { mavenZip } from '../tools/maven.ts';
import { systemProgram } from '../tools/path.ts';
import { libraryFolder, nodePackages, unpackedProgram } from '../tools/programs.ts';
import { busyboxImage, IMAGE_PATH } from './busybox.ts';
import { copyOf, copyOfTree, librariesOf } from './host-files.ts';
import { cachedLayer } from './layer-cache.ts';

const HOME = 'usr/share/opensearch';
const OWNER = 1000;
const SHIM = 'usr/lib/open-files-shim.so';

const homeFolder = (name: string): TarEntry => ({ path: HOME + name, directory: true, owner: OWNER });

// The documented behaviour of the official image's entry point, so that the operator needs no branch for ours.
const ENTRYPOINT = `#!/bin/bash
set -e
case "\${1-}" in
  opensearch) shift ;;
  '' | -*) ;;
  *) exec "$@" ;;
esac
if [ "$(id -u)" = 0 ]; then
  echo 'OpenSearch does not run as root' >&2
  exit 1
fi
settings=()
while IFS= read -r -d '' variable; do
  if [[ $variable =~ ^([a-z0-9_]+\\.[a-z0-9_]+[^=]*|processors)=. ]]; then settings+=("-E$variable"); fi
done </proc/$$/environ
if [ "\${DISABLE_SECURITY_PLUGIN-}" = true ] && [ -d plugins/opensearch-security ]; then
  settings+=(-Eplugins.security.disabled=true)
fi
exec bin/opensearch "$@" "\${settings[@]}"
`;

// OpenSearch will not start with fewer than 65,535 open files, and some machines cannot raise their cap that far.
// This reports that many; the kernel's cap still holds, and a test cluster stays far below it.
const SHIM_SOURCE = `
int prlimit(int, int, const void *, unsigned long *);
int getrlimit(int resource, unsigned long *limits) {
  int result = prlimit(0, resource, 0, limits);
  if (result == 0 && resource == 7 && limits[0] < 65535) limits[0] = limits[1] = 65535;
  return result;
}
int getrlimit64(int resource, unsigned long *limits) { return getrlimit(resource, limits); }
`;

/** Stands in for `opensearchproject/opensearch`: the real server from conda-forge, and its makers' plugins from Maven. */
export async function opensearchImage(version: string, plugins: readonly string[] = []): Promise<ImageRecipe> {
  const name = `opensearch-${version}-${jsonHash([ENTRYPOINT, SHIM_SOURCE]).slice(0, 8)}`;
  const server = await cachedLayer(name, `an OpenSearch ${version} image`, async (folder) => [
    ...(await serverFiles(await serverEnvironment(version))),
    await copyOf(await compileShim(folder), SHIM),
  ]);
  const pluginLayers = await Promise.all(plugins.map((plugin) => pluginLayer(plugin, version)));
  return {
    layers: [...(await busyboxImage()).layers, server, ...pluginLayers],
    config: {
      User: String(OWNER),
      WorkingDir: `/${HOME}`,
      Entrypoint: ['./opensearch-docker-entrypoint.sh'],
      Cmd: ['opensearch'],
      Env: [`${IMAGE_PATH}:/${HOME}/bin`, `JAVA_HOME=/${HOME}/jdk`, `LD_PRELOAD=/${SHIM}`],
    },
  };
}

function serverEnvironment(version: string): Promise<string> {
  return condaEnvironment(`OpenSearch ${version}`, [`opensearch=${version}`, 'openjdk=21', 'curl']);
}

/** One of the makers' plugins for a version of OpenSearch: its zip, and the folder of its files. */
export async function opensearchPlugin(artifact: string, version: string): ReturnType<typeof mavenZip> {
  const jdk = join(await serverEnvironment(version), 'lib/jvm');
  return mavenZip({ group: 'org.opensearch.plugin', artifact, version: `${version}.0` }, jdk);
}

/** A plugin's files, where `opensearch-plugin install` would put them. */
function pluginLayer(artifact: string, version: string): Promise<Layer> {
  return cachedLayer(`${artifact}-${version}`, `a layer with ${artifact}`, async () => {
    const { files } = await opensearchPlugin(artifact, version);
    const config = join(files, 'config');
    return [
      ...['', '/config', '/plugins'].map(homeFolder),
      ...(await copyOfTree(files, `${HOME}/plugins/${artifact}`, { owner: OWNER, omit: /^config(\/|$)/ })),
      ...(existsSync(config) ? await copyOfTree(config, `${HOME}/config/${artifact}`, { owner: OWNER }) : []),
    ];
  });
}

async function serverFiles(environment: string): Promise<TarEntry[]> {
  const jdk = join(environment, 'lib/jvm');
  const [bash, curl] = [systemProgram('bash', 'bash'), join(environment, 'bin/curl')];
  const nativeCode = (await readdir(join(jdk, 'lib'), { recursive: true }))
    .filter((file) => file.endsWith('.so') && !/awt|splash|font|sound|lcms|jpeg|mlib/.test(file))
    .map((file) => join(jdk, 'lib', file));
  return [
    ...(await copyOfTree(join(environment, 'libexec/opensearch'), HOME, { owner: OWNER })),
    ...(await copyOfTree(jdk, `${HOME}/jdk`, { omit: /^(jmods|include|man)(\/|$)|src\.zip$/ })),
    ...['/data', '/logs', '/plugins'].map(homeFolder),
    { path: `${HOME}/opensearch-docker-entrypoint.sh`, content: ENTRYPOINT, mode: 0o755 },
    { path: 'etc/passwd', content: `root:x:0:0::/:/bin/sh\nopensearch:x:${OWNER}:${OWNER}::/${HOME}:/bin/bash\n` },
    await copyOf(bash, 'bin/bash'),
    await copyOf(curl, 'usr/bin/curl'),
    ...(await librariesOf([join(jdk, 'bin/java'), ...nativeCode, curl, bash], jdk)),
  ];
}

async function compileShim(folder: string): Promise<string> {
  const packages = await nodePackages();
  const [source, library] = [join(folder, 'shim.c'), join(folder, 'shim.so')];
  await writeFile(source, SHIM_SOURCE);
  const compiler = [unpackedProgram(packages, 'tcc'), `-B${libraryFolder(packages)}/tcc`];
  await run([...compiler, '-shared', '-nostdlib', '-o', library, source]);
  return library;
}
