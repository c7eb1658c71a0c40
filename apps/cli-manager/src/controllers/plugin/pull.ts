// Pulls one platform's image, with the Plugin's logins and the cluster's settings.
import { type CacheReader, type Client, hasStatus, keyOf, messageOf, type ObjectRef } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import {
  dockerKeychain,
  formatReference,
  hasPemCertificate,
  isPullSecret,
  type Keychain,
  keychainOf,
  parseReference,
  type Platform,
  pullImageIfChanged,
  readPullSecrets,
  type RemoteImage,
} from '@ballast/oci';
import { ImageConfig } from '../../api/foreign-kinds.ts';
import { OPENSHIFT_CONFIG } from '../../api/names.ts';
import type { PluginPlatform } from '../../api/plugin.ts';
import { sharedSecrets, isAllowed, secretRefOf, secretRefusal } from '../../decisions/registry/secret-policy.ts';
import type { Settings } from '../../api/settings.ts';
import { BuildError } from '../../decisions/plugin/build-error.ts';
import { mirrorsFor } from '../../decisions/registry/mirrors.ts';
import { mirrorSourcesOf, settingsOf, trustedCAs } from './registry-settings.ts';

const GLOBAL_SECRET = { namespace: OPENSHIFT_CONFIG, name: 'pull-secret' };

export interface PullContext {
  cache: CacheReader;
  client: Client;
  signal: AbortSignal;
  /** The server's namespace. */
  namespace: string;
  /** Told of each Secret that the outcome depends on, with the version that was read. */
  onSecret: (ref: ObjectRef, resourceVersion: string | undefined) => void;
}

/**
 * `field` is the entry's path, for messages. With `digest`, the image's tag is not looked at. It gives `known` back if the
 * image still has that one's digest.
 */
export async function pullPlatformImage<Known extends { digest: string }>(
  entry: PluginPlatform,
  field: string,
  { digest, known }: { digest: string | undefined; known: Known | undefined },
  context: PullContext,
): Promise<RemoteImage | Known> {
  const { cache, client, namespace, signal } = context;
  let hint = '';
  try {
    const settings = settingsOf(context);
    if (!entry.imagePullSecret && cache.serves(ImageConfig) && !isAllowed(GLOBAL_SECRET, settings, namespace))
      hint = ` (If it needs the cluster's pull secret, add ${keyOf(GLOBAL_SECRET)} to the CliManager's spec.registries.pullSecrets.)`;
    const reference = parseReference(entry.image);
    const wanted = { ...reference, digest: reference.digest ?? digest };
    const authorities = [...certificatesOf(entry, field), ...(await trustedCAs(namespace, cache, client))];
    return await pullImageIfChanged(formatReference(wanted), known, {
      platforms: sourcePlatforms(entry.platform),
      keychain: await keychainFor(entry, field, settings, context),
      mirrors: mirrorsFor(
        { byTag: !reference.digest, byDigest: Boolean(wanted.digest) },
        mirrorSourcesOf(settings, cache),
      ),
      ca: authorities.join('\n') || undefined,
      proxy: entry.proxyURL || undefined,
      signal,
    });
  } catch (cause) {
    if (cause instanceof BuildError) throw cause;
    throw new BuildError('ImagePullError', `${field}.image ${entry.image}: ${messageOf(cause)}${hint}`, { cause });
  }
}

/** Files for macOS and Windows are shipped inside Linux images. */
function sourcePlatforms(platform: string): Platform[] {
  const [os = '', architecture = ''] = platform.split('/');
  const linux = (wanted: string): Platform => ({ os: 'linux', architecture: wanted });
  return os === 'linux' ? [linux(architecture)] : [linux('amd64'), linux(architecture), linux('*')];
}

function certificatesOf({ caBundle }: PluginPlatform, field: string): string[] {
  if (!caBundle) return [];
  const pem = Buffer.from(caBundle, 'base64').toString();
  if (hasPemCertificate(pem)) return [pem];
  throw new BuildError('ImagePullError', `${field}.caBundle: write PEM certificates, encoded in base64`);
}

/** The Plugin's own Secret comes first, then those for all Plugins, then this process's Docker configuration. */
async function keychainFor(
  { imagePullSecret }: PluginPlatform,
  field: string,
  settings: Settings,
  context: PullContext,
): Promise<Keychain> {
  const home = context.namespace;
  const refusal = imagePullSecret && secretRefusal(imagePullSecret, field, settings, home);
  if (refusal) throw new BuildError('InvalidField', refusal);
  const own = imagePullSecret ? await ownKeychain(secretRefOf(imagePullSecret, home), field, context) : undefined;
  const refs = [...sharedSecrets(settings, home), GLOBAL_SECRET].filter((ref) => isAllowed(ref, settings, home));
  // The operator may not have granted a shared Secret yet. That must not fail the pulls that do not need it.
  const { secrets } = await readPullSecrets(refs, (ref) =>
    readSecret(ref, context).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      return undefined;
    }),
  );
  const shared = keychainOf(secrets);
  return async (image) => (await own?.(image)) ?? (await shared(image)) ?? dockerKeychain()(image);
}

async function ownKeychain(ref: ObjectRef, field: string, context: PullContext): Promise<Keychain> {
  let secret: Secret | undefined;
  try {
    secret = await readSecret(ref, context);
    if (!secret) throw new Error(`Secret ${keyOf(ref)} does not exist. Create it.`);
    return keychainOf([secret]);
  } catch (cause) {
    const reason = secret && !isPullSecret(secret) ? 'InvalidSecretType' : 'InvalidField';
    throw new BuildError(reason, `${field}.imagePullSecret: ${messageOf(cause)}`, { cause });
  }
}

async function readSecret(ref: ObjectRef, { client, onSecret }: PullContext): Promise<Secret | undefined> {
  const secret = await client.get(Secret, ref);
  onSecret(ref, secret?.metadata.resourceVersion);
  return secret;
}
