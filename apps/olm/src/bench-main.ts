// OLM for the benchmarks that run it beside a control plane. Replicas share one host there, so each is told its port.
import { Command, operatorProgram, runProgram } from '@ballast/framework';
import { createOlm } from './operator.ts';
import { generateCatalog } from './bench/generate.ts';

const { PACKAGE_PORT } = process.env;
const generate = new Command('generate').arguments('<folder> <packages>').action((folder: string, packages: string) => {
  generateCatalog(folder, { style: 'metadata', packages: Number(packages), versions: 20 });
});
const olm = createOlm({ packagePort: PACKAGE_PORT ? Number(PACKAGE_PORT) : undefined });
await runProgram(operatorProgram(olm).addCommand(generate));
