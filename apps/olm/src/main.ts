import { operatorProgram, runProgram } from '@ballast/framework';
import { catalogCommand } from './cli/catalog.ts';
import { clusterCommands } from './cli/cluster.ts';
import { consoleCommand } from './cli/console.ts';
import { copyRuntimeCommand } from './cli/copy-runtime.ts';
import { mirrorCommand } from './cli/mirror.ts';
import { resolveCommand } from './cli/resolve.ts';
import { PACKAGE_PORT } from './controllers/package-service/controller.ts';
import { createOlm, IMAGE_VARIABLE } from './operator.ts';

const { [IMAGE_VARIABLE]: olmImage, KUBERNETES_SERVICE_HOST, KUBECONFIG } = process.env;
// The API server can reach the package server only in a pod.
const packagePort = KUBERNETES_SERVICE_HOST && !KUBECONFIG ? PACKAGE_PORT : undefined;

const program = operatorProgram(createOlm({ olmImage, packagePort, drainMs: 5000 }));
for (const command of [...clusterCommands(), catalogCommand(), resolveCommand(), mirrorCommand(), consoleCommand()])
  program.addCommand(command);
await runProgram(program.addCommand(copyRuntimeCommand(), { hidden: true }));
