import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { addKubeconfigFlags, Command, messageOf, parseTimeout, shutdownSignal } from '@ballast/framework';
import { OWN_PROGRAMS, readProgram } from '../packaging/program.ts';

interface Flags {
  filename?: string[];
  namespace?: string;
  kubeconfig?: string;
  context?: string;
  watchNamespace?: string;
  reconcileTimeout?: number;
  serverSide?: boolean;
  fieldManager?: string;
  forceConflicts?: boolean;
}

/** As `kubectl diff` has them. */
const EXIT = { same: 0, differs: 1, failed: 2 };
/** What the operator's program ends with when something would change. */
const PROGRAM_DIFFERS = 3;

/** `ballast plan`. The work is done in the operator's own program, and so by its own version of the framework. */
export function planCommand(): Command {
  return addKubeconfigFlags(new Command('plan'))
    .description('show what an operator would change in the cluster, and change nothing')
    .argument('[program]', `its entry file, its bundle, or one of ${OWN_PROGRAMS.join(', ')}; default: src/main.ts`)
    .argument('[settings...]', "the operator's own flags")
    .option(
      '-f, --filename <file>',
      'plan as if this file or folder were applied; - is standard input; default: plan for every live object',
      (file: string, earlier: string[] | undefined) => [...(earlier ?? []), file],
    )
    .option('-n, --namespace <name>', "with -f, default: the context's; without, default: all")
    .option('--server-side', 'apply the files on the server; default: as each stored object was applied')
    .option('--no-server-side', 'merge the files as a plain kubectl apply does')
    .option('--field-manager <name>', 'who applies the files; default: as in kubectl, or who applied the object')
    .option('--force-conflicts', "with --server-side, take over others' fields")
    .option('--watch-namespace <names>', 'read only these, as an operator with this flag does')
    .option('--reconcile-timeout <duration>', 'default: 1m', parseTimeout)
    .allowUnknownOption()
    .addHelpText(
      'after',
      '\nIt runs the real reconcilers, so their calls to other services happen unless they check context.dryRun.',
    )
    .addHelpText('after', 'It exits with 0 if nothing would change, 1 if something would, and 2 if anything failed.')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.same : EXIT.failed))
    .action(async (_program: unknown, _settings: unknown, flags: Flags, { args }: Command) => {
      const [program = 'src/main.ts', ...settings] = args[0]?.startsWith('-') ? [undefined, ...args] : args;
      process.exitCode = await plan(program, settings.map(String), flags).catch((error: unknown) => {
        console.error(`ballast: ${messageOf(error)}`);
        return EXIT.failed;
      });
    });
}

async function plan(program: string, settings: string[], flags: Flags): Promise<number> {
  const { file, definition } = await readProgram(program);
  const { filename: files = [], namespace, kubeconfig, context, watchNamespace } = flags;
  const { reconcileTimeout: timeoutMs = 60_000, serverSide, fieldManager, forceConflicts } = flags;
  const own = definition.watches === 'own' && { WATCH_NAMESPACE: namespace ?? definition.namespace };
  const env: NodeJS.ProcessEnv = { ...definition.env, ...own, ...process.env };
  for (const variable of definition.imageEnv.filter((name) => !env[name]))
    console.error(`Warning: in its pod, ${variable} names the operator's image. Set it, or the plan may be wrong.`);
  const watched = (watchNamespace ?? env.WATCH_NAMESPACE ?? '').split(/[\s,]+/).filter(Boolean);
  const mode = { serverSide, fieldManager, forceConflicts };
  const request = JSON.stringify({ kubeconfig, context, namespace, files, watched, timeoutMs, ...mode });
  const child = spawn(process.execPath, [file, 'ballast-plan', request, ...settings], { stdio: 'inherit', env });
  shutdownSignal().addEventListener('abort', () => child.kill());
  await once(child, 'exit');
  return child.exitCode === 0 ? EXIT.same : child.exitCode === PROGRAM_DIFFERS ? EXIT.differs : EXIT.failed;
}
