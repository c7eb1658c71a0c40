import { type Command, operatorProgram } from '@ballast/framework';
import { IMAGE_VARIABLE } from '../controllers/cli-manager/controller.ts';
import type { OperandSettings } from '../decisions/operand/deployment.ts';
import { createCliManagerOperator } from '../operator/operator.ts';
import { importCommand } from './import.ts';
import { startCommand } from './start.ts';

/** The command line. The operator reads `settings` at each reconcile. */
export function createProgram(): { program: Command; settings: OperandSettings } {
  const settings = { image: process.env[IMAGE_VARIABLE] };
  const program = operatorProgram(createCliManagerOperator(settings));
  return { settings, program: program.addCommand(startCommand()).addCommand(importCommand()) };
}
