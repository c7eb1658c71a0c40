import { Command } from 'commander';
import type { Operator } from '../operator/operator.ts';

/**
 * The command that `ballast plan` runs in an operator's program. Its code is loaded only then. The request is JSON, so
 * that every flag's name is free for the operator's settings.
 */
export function planCommand(operator: Operator): Command {
  const command = new Command('ballast-plan').argument('<request>');
  operator.settings?.addFlags(command);
  return command.action(async (request: string) => {
    const settings = operator.settings?.read(command.opts());
    const { runPlan } = await import('../dry-run/run-plan.ts');
    process.exitCode = await runPlan(operator, request, settings);
  });
}
