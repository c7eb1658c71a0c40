import { Command } from 'commander';
import { messageOf } from '../core/values/errors.ts';
import { formatJson } from '../core/values/json-text.ts';
import { definitionOf } from '../operator/definition.ts';
import type { Operator } from '../operator/operator.ts';
import { addManagerFlags, addWebhookFlags, type ManagerFlags, runManager } from './flags.ts';
import { planCommand } from './plan-command.ts';

/**
 * Runs a command line, and turns an error into one message and exit code 1. The process then ends, whatever is still
 * open: this is for a program's entry point, and never for a library.
 */
export async function runProgram(program: Command): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    console.error(`${program.name()}: ${messageOf(error)}`);
    process.exitCode = 1;
  }
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit();
}

/** A command that runs an operator, with controller-runtime's usual flags. */
function operatorCommand(name: string, operator: Operator): Command {
  const command = addManagerFlags(new Command(name).description('run the controllers'));
  if (operator.webhooks) addWebhookFlags(command);
  operator.settings?.addFlags(command);
  return command.action((flags: ManagerFlags) => runManager(operator, flags));
}

/**
 * An operator's command line: the command that runs it, which is named by `packaging.args`, and `definition`, which
 * prints what the `ballast` command needs to package it. Add your own commands to the result.
 */
export function operatorProgram(operator: Operator): Command {
  const { program: name = operator.name, version = '0.1.0', description = '' } = operator.packaging;
  const command = operator.packaging.args?.[0];
  const program = command
    ? new Command(name).addCommand(operatorCommand(command, operator))
    : operatorCommand(name, operator);
  program
    .command('definition')
    .description("print the operator's CRDs, rights and packaging as JSON")
    .action(() => console.log(formatJson(definitionOf(operator))));
  program.addCommand(planCommand(operator), { hidden: true });
  // Or the top command would take a subcommand's `--context`, and that would then act on the current cluster.
  return program.enablePositionalOptions().description(description).version(version, '--version');
}

/** The whole entry point of an operator: reads the flags, and runs until SIGINT or SIGTERM. */
export function runOperator(operator: Operator): Promise<void> {
  return runProgram(operatorProgram(operator));
}
