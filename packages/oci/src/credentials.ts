import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { canonicalRegistry, DOCKER_HUB, type ImageReference } from './reference.ts';

/** A registry login. */
export interface Login {
  username: string;
  /** With the user name `<token>`, this is an identity token, which only a token server takes. */
  password: string;
}

/** The user name by which credential helpers mark an identity token. */
export const TOKEN_USER = '<token>';

/** Finds the login for an image. Without one, requests are anonymous. */
export type Keychain = (image: ImageReference) => Promise<Login | undefined> | Login | undefined;

/** What is read of a Kubernetes pull secret. */
interface PullSecret {
  metadata: { name: string };
  type?: string;
  data?: Record<string, string>;
}

const entries = z.record(
  z.string(),
  z.object({ auth: z.string(), username: z.string(), password: z.string(), identitytoken: z.string() }).partial(),
);
const dockerConfig = z
  .object({ auths: entries, credsStore: z.string(), credHelpers: z.record(z.string(), z.string()) })
  .partial();

const SECRET_KEYS: Record<string, string> = {
  'kubernetes.io/dockerconfigjson': '.dockerconfigjson',
  'kubernetes.io/dockercfg': '.dockercfg',
};

/** Whether a Secret's type is one of the two that hold registry logins. */
export function isPullSecret({ type = '' }: Pick<PullSecret, 'type'>): boolean {
  return Object.hasOwn(SECRET_KEYS, type);
}

/**
 * Reads pull secrets, in order. As for the kubelet, one that is missing or of another type is no error: it is listed
 * in `unusable`, so that a failed pull can name it.
 */
export async function readPullSecrets<Ref>(
  refs: readonly Ref[],
  read: (ref: Ref) => Promise<PullSecret | undefined>,
): Promise<{ secrets: PullSecret[]; unusable: Ref[] }> {
  const found = (await Promise.all(refs.map(read))).map((one) => (one && isPullSecret(one) ? one : undefined));
  return { secrets: found.filter((one) => one !== undefined), unusable: refs.filter((_, index) => !found[index]) };
}

/** The logins in pull secrets. The first Secret with a matching entry wins. It throws for one that it cannot read. */
export function keychainOf(secrets: readonly PullSecret[]): Keychain {
  const tables = secrets.map(({ metadata, type = '', data }) => {
    const key = isPullSecret({ type }) && SECRET_KEYS[type];
    if (!key) throw new Error(`Secret ${metadata.name} must have the type ${Object.keys(SECRET_KEYS).join(' or ')}`);
    const text = Buffer.from(data?.[key] ?? '', 'base64').toString();
    const subject = `Secret ${metadata.name}, key ${key},`;
    return key === '.dockercfg' ? parse(entries, text, subject) : (parse(dockerConfig, text, subject).auths ?? {});
  });
  return (image) => tables.map((table) => loginIn(table, image)).find(Boolean);
}

/** The logins that `docker login` stored for this user, or in another such file, credential helpers included. */
export function dockerKeychain(
  file = join(process.env.DOCKER_CONFIG ?? join(homedir(), '.docker'), 'config.json'),
): Keychain {
  const config = existsSync(file) ? parse(dockerConfig, readFileSync(file, 'utf8').trim() || '{}', file) : {};
  return async (image) => {
    const [, helper = config.credsStore] =
      Object.entries(config.credHelpers ?? {}).find(([key]) => hostAndPathOf(key).host === image.registry) ?? [];
    return (helper ? await askHelper(helper, image.registry) : undefined) ?? loginIn(config.auths ?? {}, image);
  };
}

async function askHelper(helper: string, registry: string): Promise<Login | undefined> {
  const input = registry === DOCKER_HUB ? 'https://index.docker.io/v1/' : registry;
  const program = `docker-credential-${helper}`;
  const stdout = await new Promise<string | undefined>((resolve) => {
    const { stdin } = execFile(program, ['get'], { timeout: 60_000 }, (error, output) =>
      resolve(error ? undefined : output),
    );
    // A helper that is missing, or exits without reading, is reported by the callback.
    stdin?.on('error', () => {}).end(input);
  });
  if (stdout === undefined) return undefined;
  const reply = parse(z.object({ Username: z.string(), Secret: z.string() }), stdout, `The reply of ${program}`);
  return { username: reply.Username, password: reply.Secret };
}

/** As for the kubelet, a key is a host, which may have wildcards, and an optional path. The longest key wins. */
function loginIn(table: z.output<typeof entries>, { registry, repository }: ImageReference): Login | undefined {
  const matches = Object.entries(table).flatMap(([key, entry]) => {
    const { host, path } = hostAndPathOf(key);
    const pattern = host.split('*').map(RegExp.escape).join('[^.]*');
    const fits =
      new RegExp(`^${pattern}$`).test(registry) && path.every((part, i) => repository.split('/')[i] === part);
    return fits ? [{ entry, rank: path.length * 2 + Number(!host.includes('*')) }] : [];
  });
  const { auth, username, password = '', identitytoken } = matches.sort((a, b) => b.rank - a.rank)[0]?.entry ?? {};
  if (identitytoken) return { username: TOKEN_USER, password: identitytoken };
  if (!auth) return username ? { username, password } : undefined;
  const [name = '', ...rest] = Buffer.from(auth, 'base64').toString().split(':');
  return { username: name, password: rest.join(':') };
}

/** Docker writes Docker Hub's key as `https://index.docker.io/v1/`. */
function hostAndPathOf(key: string): { host: string; path: string[] } {
  const [host = '', ...path] = key
    .replace(/^https?:\/\//, '')
    .replace(/\/(v[12]\/?)?$/, '')
    .split('/');
  return { host: canonicalRegistry(host), path };
}

/** The parser's own message is left out, since it quotes the text, and the text holds passwords. */
function parse<Schema extends z.ZodType>(schema: Schema, text: string, subject: string): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(text.replace(/^\uFEFF/, '')));
  } catch {
    throw new Error(`${subject} is not a Docker configuration in JSON. Make it again from your login.`);
  }
}
