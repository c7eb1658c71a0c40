import { execFileSync } from 'node:child_process';
import manifest from '../../package.json' with { type: 'json' };
import { checkName, workspaceFiles } from './template.ts';

/** The part of nx's view of the workspace that we use. nx writes the changes afterwards, unless it is a dry run. */
interface Tree {
  root: string;
  children(folder: string): string[];
  write(path: string, content: string): void;
}

/** `nx generate @ballast/devkit:operator NAME`. nx calls the result once the files are written. */
export default function operatorGenerator(tree: Tree, { name }: { name: string }): () => void {
  checkName(name);
  const projects = ['apps', 'examples', 'packages'].flatMap((folder) => tree.children(folder));
  if ([...projects, 'ballast', 'e2e'].includes(name)) {
    throw new Error(`The workspace already has a project named ${name}. Choose another name.`);
  }
  for (const [path, text] of workspaceFiles(name, manifest.version)) tree.write(`apps/${name}/${path}`, text);
  return () => {
    // The lockfile must list the new workspace, or `npm ci` refuses it.
    execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], {
      cwd: tree.root,
      stdio: 'inherit',
    });
  };
}
