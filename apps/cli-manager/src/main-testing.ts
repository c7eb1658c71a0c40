// The testing build. It alone can serve plugins without TLS, for test clusters whose router nobody trusts.
import { Option, runProgram } from '@ballast/framework';
import { PLAIN_HTTP_FLAG } from './api/names.ts';
import { createProgram } from './cli/program.ts';

const { program, settings } = createProgram();
for (const command of program.commands.filter((one) => ['operator', 'start'].includes(one.name()))) {
  // Go programs are also given `--flag=true`.
  const flag = new Option(`${PLAIN_HTTP_FLAG} [boolean]`).argParser((text) => /^[1t]/i.test(text)).hideHelp();
  command.addOption(flag).hook('preAction', () => {
    settings.plainHttp = command.getOptionValue(flag.attributeName()) === true;
  });
}
await runProgram(program);
