// Sets one version in every package.json and in the lockfile. The programs and manifests take theirs from there.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail } from './machine.js';
import { markInstalled, root } from './workspace.js';

const read = (file) => JSON.parse(readFileSync(join(root, file), 'utf8'));
const write = (file, value) => writeFileSync(join(root, file), `${JSON.stringify(value, undefined, 2)}\n`);

export function setVersion(version = '') {
  // A build suffix cannot be part of an image's tag, nor a capital of a CSV's name.
  if (!/^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[a-z\d]+(\.[a-z\d]+)*)?$/.test(version))
    fail(`"${version}" is no version. Write one such as 1.2.0 or 1.2.0-rc.1.`);
  const stamp = (manifest) => {
    manifest.version = version;
    for (const list of [manifest.dependencies, manifest.devDependencies, manifest.peerDependencies])
      for (const name of Object.keys(list ?? {})) if (name.startsWith('@ballast/')) list[name] = version;
    return manifest;
  };
  const lockfile = stamp(read('package-lock.json'));
  for (const [folder, entry] of Object.entries(lockfile.packages).filter(([path]) => !path.includes('node_modules'))) {
    stamp(entry);
    write(join(folder, 'package.json'), stamp(read(join(folder, 'package.json'))));
  }
  write('package-lock.json', lockfile);
  markInstalled();
}
