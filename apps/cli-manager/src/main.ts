import { runProgram } from '@ballast/framework';
import { createProgram } from './cli/program.ts';

await runProgram(createProgram().program);
