import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { KubeConfig } from '@kubernetes/client-node';
import * as z from 'zod';
import { parseWith } from '../core/schema/parse.ts';
import { messageOf } from '../core/values/errors.ts';
import { parseDocuments } from '../core/yaml/read.ts';
import { formatDocuments } from '../core/yaml/write.ts';

// kubectl reads an empty or null field as an absent one.
const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined)
  .optional();

const clusterSchema = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': z.boolean().nullish(),
  extensions: z.array(z.object({ name: z.string(), extension: z.unknown().optional() })).nullish(),
});

const execSchema = z.object({
  apiVersion: text,
  command: z.string(),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string().nullish() })).nullish(),
  installHint: text,
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: text,
});

const userSchema = z.object({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-groups': z.array(z.string()).nullish(),
  exec: execSchema.nullish(),
  'auth-provider': z.looseObject({}).nullish(),
});

const contextSchema = z.object({ cluster: text, user: text, namespace: text });

const fileSchema = z.object({
  'current-context': text,
  clusters: z.array(z.object({ name: z.string(), cluster: clusterSchema })).nullish(),
  users: z.array(z.object({ name: z.string(), user: userSchema.nullish() })).nullish(),
  contexts: z.array(z.object({ name: z.string(), context: contextSchema })).nullish(),
});

/** One context of a kubeconfig, with its cluster and user looked up and its file paths made absolute. */
export interface KubeContext {
  name: string;
  namespace: string;
  cluster: z.output<typeof clusterSchema> & { server: string };
  user: z.output<typeof userSchema>;
}

/** Reads kubeconfig files as kubectl merges them: the first to define a name wins. */
export function readKubeconfig(paths: string[], contextName?: string): KubeContext {
  const files = paths.map(readOne);
  const fail = (problem: string): never => {
    throw new Error(`Kubeconfig ${paths.join(', ')} ${problem}`);
  };
  if (files.every((file) => Object.keys(file).length === 0)) fail('is empty. Write it again, or name another file.');
  const name =
    contextName ??
    files.find((file) => file['current-context'])?.['current-context'] ??
    fail('has no current-context. Choose one with: kubectl config use-context NAME');
  const context =
    files.flatMap((file) => file.contexts ?? []).find((entry) => entry.name === name)?.context ??
    fail(`has no context ${JSON.stringify(name)}. List them with: kubectl config get-contexts`);
  const cluster = files.flatMap((file) => file.clusters ?? []).find((entry) => entry.name === context.cluster)?.cluster;
  const user = files.flatMap((file) => file.users ?? []).find((entry) => entry.name === context.user);
  if (context.user && !user) fail(`has no user "${context.user}", which context "${name}" names. Add it under users.`);
  const server = cluster?.server ?? fail(`has no server for context "${name}". Set clusters[].cluster.server.`);
  return {
    name,
    namespace: context.namespace ?? 'default',
    cluster: { ...cluster, server: server.includes('://') ? server : `https://${server}` },
    user: user?.user ?? {},
  };
}

function readOne(path: string): z.output<typeof fileSchema> {
  let content: Buffer;
  try {
    content = readFileSync(path);
  } catch (cause) {
    throw new Error(`Cannot read kubeconfig ${path}: ${messageOf(cause)}`, { cause });
  }
  const file = parseWith(fileSchema, parseDocuments(content, path)[0] ?? {}, `Kubeconfig ${path}`);
  const absolute = (relative?: string): string | undefined => relative && resolve(dirname(path), relative);
  for (const { cluster } of file.clusters ?? []) {
    cluster['certificate-authority'] = absolute(cluster['certificate-authority']);
  }
  for (const { user } of file.users ?? []) {
    if (!user) continue;
    for (const field of ['tokenFile', 'client-certificate', 'client-key'] as const) user[field] = absolute(user[field]);
    if (user.exec?.command.includes('/')) user.exec.command = resolve(dirname(path), user.exec.command);
  }
  return file;
}

/** A kubeconfig file that holds one context, with its credentials: keep it as secret as those. */
export function formatKubeconfig({ name, namespace, cluster, user }: KubeContext): string {
  return formatDocuments([
    {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': name,
      clusters: [{ name, cluster }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    },
  ]);
}

/** Loads client-node, which costs 40 MiB, and gives it a context. */
export async function toClientNodeConfig(context: KubeContext): Promise<KubeConfig> {
  const { KubeConfig } = await import('./client-node.ts');
  const config = new KubeConfig();
  config.loadFromString(formatKubeconfig(context));
  return config;
}
