type Check = [applies: unknown, message: string];

/** The messages of the checks that apply. */
export const applicable = (checks: Check[]): string[] => checks.flatMap(([applies, text]) => (applies ? [text] : []));

/** Puts a field's path before messages that start with the name of one of its own fields. */
export const under = (path: string, messages: string[]): string[] => messages.map((message) => `${path}.${message}`);
