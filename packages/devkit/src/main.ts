import { Command, runProgram } from '@ballast/framework';
import manifest from '../package.json' with { type: 'json' };
import { buildCommand, execCommand } from './build/commands.ts';
import { devCommand } from './dev/dev.ts';
import { newCommand } from './new/new.ts';
import { importCommand } from './import/command.ts';
import { packagingCommands } from './packaging/commands.ts';
import { planCommand } from './plan/command.ts';
import { downCommand, upCommand } from './up/up.ts';
import { whyCommand } from './why/command.ts';

const program = new Command('ballast')
  .description('Run, package and install operators')
  .enablePositionalOptions()
  .version(manifest.version, '--version');
const authoring = [importCommand(), newCommand(manifest.version), devCommand(), buildCommand(), execCommand()];
for (const command of [upCommand(), downCommand(), ...packagingCommands(), ...authoring]) program.addCommand(command);

program.addCommand(planCommand()).addCommand(whyCommand());

await runProgram(program);
