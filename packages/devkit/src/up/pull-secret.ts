// The login with which a cluster pulls from a registry that is not public.
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { type Manifest, manifestOf, messageOf } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import { dockerKeychain, type Keychain, parseReference, pullImage, RegistryError, TOKEN_USER } from '@ballast/oci';

export const PULL_SECRET = 'ballast-registry';

type Login = NonNullable<Awaited<ReturnType<Keychain>>>;

/** A login for the images under one prefix. It is put in the cluster only if one of them cannot be pulled without. */
export class PullLogin {
  readonly #prefix: string;
  readonly #login: Login;
  /** Where it comes from, for people. */
  readonly origin: string;

  private constructor(prefix: string, login: Login, origin: string) {
    this.#prefix = prefix;
    this.#login = login;
    this.origin = origin;
  }

  /** From a Docker configuration file, which must have one. Default: the user's `docker login`, if there is one. */
  static async find(prefix: string, file: string | undefined): Promise<PullLogin | undefined> {
    if (file && !existsSync(file)) throw new Error(`--pull-secret ${file}: there is no such file.`);
    const image = parseReference(`${prefix}/olm`);
    const login = await dockerKeychain(file)(image);
    if (!login && file) throw new Error(`--pull-secret ${file} has no login for ${prefix}. Add one under "auths".`);
    // Written out, since a prefix on Docker Hub may have no host.
    const whole = posix.dirname(`${image.registry}/${image.repository}`);
    return login && new PullLogin(whole, login, file ? `the login in ${file}` : 'your docker login');
  }

  /** Whether any of these images needs the login. It throws if that would not get the cluster the image either. */
  async isNeededFor(images: readonly string[], signal?: AbortSignal): Promise<boolean> {
    // Any platform tells as much, and this machine's may not be among the nodes'.
    const options = { signal, platforms: [{ os: 'linux', architecture: '*' }] };
    const remedy =
      'Name a login that may pull with --pull-secret FILE, or pass --no-pull-secret if the nodes have one.';
    let isNeeded = false;
    for (const image of images) {
      if (await pullImage(image, options).then(() => true, falseIfRefused)) continue;
      if (this.#login.username === TOKEN_USER)
        throw new Error(
          `${image} is private, and ${this.origin} is an identity token, which no kubelet takes. ${remedy}`,
        );
      await pullImage(image, { ...options, keychain: () => this.#login }).catch((cause: unknown) => {
        throw new Error(`Cannot pull ${image} with ${this.origin}: ${messageOf(cause)}. ${remedy}`, { cause });
      });
      isNeeded = true;
    }
    return isNeeded;
  }

  /** It holds this one login, and offers it only for images under the prefix. */
  secretIn(namespace: string): Manifest {
    const auth = Buffer.from(`${this.#login.username}:${this.#login.password}`).toString('base64');
    const config = Buffer.from(JSON.stringify({ auths: { [this.#prefix]: { auth } } }));
    return manifestOf(Secret, {
      metadata: { namespace, name: PULL_SECRET },
      type: 'kubernetes.io/dockerconfigjson',
      data: { '.dockerconfigjson': config.toString('base64') },
    });
  }
}

/** Some registries hide a private repository behind a 404. */
function falseIfRefused(error: unknown): false {
  if (error instanceof RegistryError && [401, 403, 404].includes(error.status)) return false;
  throw error;
}
