// Pulls one platform's image, with the Plugin's logins and the cluster's settings.
import { type CacheReader, type Client, hasStatus, keyOf, messageOf, type ObjectRef } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import {
  dockerKeychain,
  formatReference,
  isPullSecret,
  type Keychain,
  keychainOf,
  parseReference,
  type Platform,
  pullImage,
  type RemoteImage,
} from '@ballast/oci';
import { ImageConfig } from '../../api/foreign-kinds.ts';
import { OPENSHIFT_CONFIG } from '../../api/names.ts';
import type { PluginPlatform } from '../../api/plugin.ts';
import { commonSecrets, isAllowed, secretRefOf, secretRefusal } from '../../api/secret-bounds.ts';
import type { Settings } from '../../api/settings.ts';
import { BuildError } from './build-error.ts';
import { mirrorsFor, settingsOf, trustedAuthorities } from './cluster-settings.ts';

const GLOBAL_SECRET = { namespace: OPENSHIFT_CONFIG, name: 'pull-secret' };

export interface Access {
  cache: CacheReader;
  client: Client;
  signal: AbortSignal;
  /** The server's own. */
  namespace: string;
  /** Told of each Secret that the outcome depends on, with the version that was read. */
  onSecret: (ref: ObjectRef, resourceVersion: string | undefined) => void;
}

/** `field` is the entry's path, for messages. With `digest`, the image's tag is not looked at. */
export async function pullFor(
  entry: PluginPlatform,
  field: string,
  digest: string | undefined,
  access: Access,
): Promise<RemoteImage> {
  const { cache, client, namespace, signal } = access;
  let hint = '';
  try {
    const settings = settingsOf(access);
    if (!entry.imagePullSecret && cache.serves(ImageConfig) && !isAllowed(GLOBAL_SECRET, settings, namespace))
      hint = ` (If it needs the cluster's pull secret, add ${keyOf(GLOBAL_SECRET)} to the CliManager's spec.registries.pullSecrets.)`;
    const reference = parseReference(entry.image);
    const wanted = { ...reference, digest: reference.digest ?? digest };
    const authorities = [...certificatesOf(entry, field), ...(await trustedAuthorities(namespace, cache, client))];
    return await pullImage(formatReference(wanted), {
      platforms: sourcePlatforms(entry.platform),
      keychain: await keychainFor(entry, field, settings, access),
      mirrors: mirrorsFor({ byTag: !reference.digest, byDigest: Boolean(wanted.digest) }, settings, cache),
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

/** TLS would ignore a bundle that it cannot read, and then blame the registry's certificate. */
function certificatesOf({ caBundle }: PluginPlatform, field: string): string[] {
  if (!caBundle) return [];
  const pem = Buffer.from(caBundle, 'base64').toString();
  if (pem.includes('-----BEGIN CERTIFICATE-----')) return [pem];
  throw new BuildError('ImagePullError', `${field}.caBundle: write PEM certificates, encoded in base64`);
}

/** The Plugin's own Secret comes first, then those for all Plugins, then this process's Docker configuration. */
async function keychainFor(
  { imagePullSecret }: PluginPlatform,
  field: string,
  settings: Settings,
  access: Access,
): Promise<Keychain> {
  const home = access.namespace;
  const refusal = secretRefusal(imagePullSecret, field, settings, home);
  if (refusal) throw new BuildError('InvalidField', refusal);
  const keychains = imagePullSecret ? [await ownKeychain(secretRefOf(imagePullSecret, home), field, access)] : [];
  for (const ref of [...commonSecrets(settings, home), GLOBAL_SECRET].filter((one) => isAllowed(one, settings, home))) {
    // As for the kubelet, one of these that is of no use matters only if the pull fails.
    const secret = await readSecret(ref, access).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
    });
    if (secret && isPullSecret(secret)) keychains.push(keychainOf([secret]));
  }
  return async (image) => {
    for (const keychain of keychains) {
      const login = await keychain(image);
      if (login) return login;
    }
    return dockerKeychain()(image);
  };
}

async function ownKeychain(ref: ObjectRef, field: string, access: Access): Promise<Keychain> {
  let secret: Secret | undefined;
  try {
    secret = await readSecret(ref, access);
    if (!secret) throw new Error(`Secret ${keyOf(ref)} does not exist. Create it.`);
    return keychainOf([secret]);
  } catch (cause) {
    const reason = secret && !isPullSecret(secret) ? 'InvalidSecretType' : 'InvalidField';
    throw new BuildError(reason, `${field}.imagePullSecret: ${messageOf(cause)}`, { cause });
  }
}

async function readSecret(ref: ObjectRef, { client, onSecret }: Access): Promise<Secret | undefined> {
  const secret = await client.get(Secret, ref);
  onSecret(ref, secret?.metadata.resourceVersion);
  return secret;
}
