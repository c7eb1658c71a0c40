import { abridge } from '@ballast/framework';
import { OUTSIDE } from './fields.ts';

const MAX_FINDINGS = 10;

/** The line for a scenario that ignores the fields which these findings name. */
export function ignoring(findings: readonly string[]): string {
  const fields = findings.flatMap((finding) => {
    const [, kind, path] = /: (?:(\w+) \S+|The outside state): (\S+) /.exec(finding) ?? [];
    return path ? [`'${kind ?? OUTSIDE} ${path}'`] : [];
  });
  return `ignore: [${[...new Set(fields)].join(', ') || "'Kind field'"}]`;
}

/** A crash test's verdict on the operator. */
export class CrashTestFailure extends Error {
  override readonly name = 'CrashTestFailure';

  /** `only` names the case. */
  constructor(headline: string, findings: readonly string[], advice: string, only?: string) {
    const list = abridge(findings, MAX_FINDINGS).map((finding) => `  - ${finding}`);
    const rerun = only === undefined ? [] : [`To run just this case, add to the scenario: only: '${only}'`];
    super([headline, ...list, advice, ...rerun].join('\n'));
  }
}
