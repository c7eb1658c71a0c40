/** One word for a POSIX shell, whatever it holds. Quote all that users chose in a command that they will paste. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
