import { operatorProgram, runProgram } from '@ballast/framework';
import { createOpenSearchOperator } from './operator.ts';
import { planCommand } from './plan/command.ts';

await runProgram(operatorProgram(createOpenSearchOperator()).addCommand(planCommand(createOpenSearchOperator)));
