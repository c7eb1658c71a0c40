// Turns layers.js into zones for ESLint's import-x/no-restricted-paths.
import { globSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { LAYERS } from '../layers.js';

const root = join(import.meta.dirname, '..');

function zonesIn(folder) {
  const entries = readdirSync(join(root, folder), { withFileTypes: true });
  const subfolders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const rows = (LAYERS[folder] ?? []).map((row) => row.split(' '));
  return subfolders.flatMap((name) => {
    // A folder that is not listed may import none of its neighbours, and they may not import it.
    const row = rows.findIndex((names) => names.includes(name));
    const below = row < 0 ? [] : rows.slice(row + 1).flat();
    const remedy = row < 0 ? 'Add it there' : 'Move what is shared down';
    const message = `${folder}/${name} may import only the folders below it in layers.js. ${remedy}.`;
    const zone = { target: `${folder}/${name}`, from: folder, except: [name, ...below], message };
    return [zone, ...zonesIn(`${folder}/${name}`)];
  });
}

export const ZONES = globSync(['{apps,packages,examples}/*/{src,page}', 'e2e/src'], { cwd: root }).flatMap(zonesIn);
