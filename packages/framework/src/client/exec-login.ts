// Runs a kubeconfig's login command as kubectl does. client-node's own version tells the command nothing of the cluster,
// and hides its prompts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { isatty } from 'node:tty';
import * as z from 'zod';
import { codeOf, messageOf } from '../core/values/errors.ts';
import { formatJson } from '../core/values/json-text.ts';
import { parseDocuments } from '../core/yaml/read.ts';
import { readAll } from '../http/body.ts';
import type { Session } from './connection.ts';
import type { KubeContext } from './kubeconfig.ts';
import { authoritiesOf } from './server-access.ts';

type Exec = NonNullable<KubeContext['user']['exec']>;

const VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
const MODES = ['Never', 'IfAvailable', 'Always'];
const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';
const MAX_OUTPUT_BYTES = 1024 * 1024;

const outputSchema = z.object({
  apiVersion: z.string().optional(),
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
  }),
});

/** Credentials that state no expiry last until the API server refuses them. */
export async function execLogin({ name, cluster }: KubeContext, exec: Exec): Promise<Session> {
  try {
    const { apiVersion = '', interactiveMode = 'IfAvailable' } = exec;
    if (!VERSIONS.includes(apiVersion))
      throw new Error(`its apiVersion is "${apiVersion}". Set exec.apiVersion to ${VERSIONS.join(' or ')}.`);
    if (!MODES.includes(interactiveMode))
      throw new Error(`its interactiveMode is "${interactiveMode}". Set it to one of ${MODES.join(', ')}.`);
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive)
      throw new Error('its interactiveMode is Always, and standard input is not a terminal. Run this in one.');
    const spec = { cluster: exec.provideClusterInfo ? describe(cluster) : undefined, interactive };
    const output = await run(exec, formatJson({ kind: 'ExecCredential', apiVersion, spec }), interactive);
    return readOutput(output, apiVersion);
  } catch (cause) {
    throw new Error(`Cannot log in to context "${name}" with ${exec.command}: ${messageOf(cause)}`, { cause });
  }
}

function describe(cluster: KubeContext['cluster']): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': authoritiesOf(cluster)?.toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'] || undefined,
    config: cluster.extensions?.find(({ name }) => name === CLUSTER_EXTENSION)?.extension ?? null,
  };
}

async function run({ command, args, env, installHint }: Exec, info: string, interactive: boolean): Promise<Buffer> {
  const own = Object.fromEntries((env ?? []).map(({ name, value }) => [name, value ?? '']));
  const child = spawn(command, args ?? [], {
    env: { ...process.env, ...own, KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  try {
    const [output] = await Promise.all([readAll(child.stdout, MAX_OUTPUT_BYTES, 'its output'), once(child, 'close')]);
    if (child.exitCode === 0) return output;
  } catch (cause) {
    child.kill();
    if (codeOf(cause) !== 'ENOENT') throw cause;
    throw new Error(`it was not found. ${installHint?.trim() ?? 'Install it, or correct exec.command.'}`, { cause });
  }
  const end = child.signalCode ? `was ended by ${child.signalCode}` : `failed with exit code ${String(child.exitCode)}`;
  throw new Error(`it ${end}. Its own messages are on standard error.`);
}

function readOutput(output: Buffer, wanted: string): Session {
  const { apiVersion = wanted, status } = parseOutput(output);
  if (apiVersion !== wanted)
    throw new Error(`it answered in ${apiVersion}, and exec.apiVersion is ${wanted}. Make the two agree.`);
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp: expiry } = status;
  if (!cert !== !key) throw new Error('it gave only one of clientCertificateData and clientKeyData.');
  if (!token && !cert) throw new Error('it gave neither a token nor a certificate.');
  const authorization = token ? `Bearer ${token}` : undefined;
  const credentials = { authorization, cert: cert || undefined, key: key || undefined };
  return { credentials, expiresAt: expiry ? Date.parse(expiry) : Infinity };
}

/** The parser's own error is dropped, since it quotes the output, which may hold a secret. */
function parseOutput(output: Buffer): z.output<typeof outputSchema> {
  try {
    return outputSchema.parse(parseDocuments(output, 'the output')[0]);
  } catch {
    throw new Error('its output is not an ExecCredential with a valid status. Run it by hand to see why.');
  }
}
