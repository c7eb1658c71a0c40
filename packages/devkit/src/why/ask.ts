// Asks running operators what they remember of an object. The framework's `serveHistory` is the other end.
import { parseJson, parseWith, z } from '@ballast/framework';

const texts = z.array(z.string());
const story = z.object({ controller: z.string(), causes: texts, writes: texts, outcome: z.string() });
const time = z.number().min(0).max(8e15);
const answerSchema = z.object({
  operator: z.string(),
  server: z.string(),
  pid: z.number(),
  startedAt: time,
  droppedUntil: time.optional(),
  dropped: z.number(),
  runs: z.array(
    z.object({
      at: time,
      ms: z.number(),
      count: z.number(),
      story: z.string().transform(parseJson).pipe(story),
    }),
  ),
  controllers: z.array(
    z.object({
      controller: z.string(),
      running: z.object({ at: time, causes: texts }).optional(),
      waiting: texts.optional(),
    }),
  ),
});

/** What one process remembers. */
export type Answer = z.output<typeof answerSchema>;

/** `kind` is as in `Widget.example.com`. */
export interface Query {
  kind: string;
  key: string;
}

/**
 * Each reply of this user's operators on this machine, as a line of JSON. Its source also runs in pods, so it may use
 * nothing from outside itself.
 */
async function askSockets(query: string): Promise<string> {
  const { existsSync, lstatSync, readdirSync, rmSync } = process.getBuiltinModule('node:fs');
  const uid = process.getuid?.();
  const folder = `${process.getBuiltinModule('node:os').tmpdir()}/ballast-history-${uid}`;
  if (!existsSync(folder) || lstatSync(folder).uid !== uid) return '';
  const ask = (path: string): Promise<string> =>
    new Promise((resolve) => {
      let reply = '';
      const socket = process.getBuiltinModule('node:net').connect(path).setEncoding('utf8');
      socket.setTimeout(10_000, () => socket.destroy()).write(`${query}\n`);
      socket.on('data', (text: string) => (reply += text)).on('end', () => resolve(reply));
      socket.on('close', () => resolve(''));
      socket.on('error', ({ code }: NodeJS.ErrnoException) => {
        // A process that was killed has left it.
        if (code === 'ECONNREFUSED') rmSync(path, { force: true });
      });
    });
  const sockets = readdirSync(folder).filter((name) => name.endsWith('.sock'));
  return (await Promise.all(sockets.map((name) => ask(`${folder}/${name}`)))).join('\n');
}

export function parseAnswers(lines: string): Answer[] {
  const parse = (line: string): Answer => parseWith(answerSchema, parseJson(line), "The operator's history");
  return lines.split('\n').filter(Boolean).map(parse);
}

export async function askThisMachine(query: Query): Promise<Answer[]> {
  return parseAnswers(await askSockets(JSON.stringify(query)));
}

/** Node's arguments that print what {@link parseAnswers} reads. Starting the operator's program would cost its pod more. */
export function askingArguments(query: Query): string[] {
  return ['-e', `(${String(askSockets)})(process.argv[1]).then(console.log)`, JSON.stringify(query)];
}
