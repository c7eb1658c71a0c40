// Node 24 and the Kubernetes servers come from conda-forge, since neither npm nor Debian has their makers' builds.
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { cacheFolder, fail, onPath } from './machine.js';

/** The path of micromamba, mamba or conda. Without one, it ends this process with the line that installs it. */
export function requireConda(what) {
  // The installer's folder is not on PATH until the next login.
  const [conda] = ['micromamba', 'mamba', 'conda'].flatMap((name) => onPath(name, join(homedir(), '.local', 'bin')));
  if (conda) return conda;
  return fail(
    `Fetching ${what} needs micromamba. Run this, and try again:\n\n  bash <(curl -L https://micro.mamba.pm/install.sh)\n`,
  );
}

/** Fails now, and not after a minute of installing and building, if a local cluster could not be fetched. */
export function requireKubernetes() {
  const cached = existsSync(cacheFolder()) ? readdirSync(cacheFolder()) : [];
  const isFetched = cached.some(
    (name) => name.startsWith('kubernetes-server-') && existsSync(join(cacheFolder(), name, '.complete')),
  );
  if (!isFetched && onPath('kube-apiserver', process.env.KUBEBUILDER_ASSETS).length === 0) requireConda('Kubernetes');
}
