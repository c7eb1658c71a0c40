// Which Secrets the server may use. The index has no login, so a Plugin makes public whatever its Secret can pull.
// The operator grants only these, and the server refuses all others, whatever its RBAC allows.
import { keyOf, type ObjectRef, refOf } from '@ballast/framework';
import type { Settings } from '../../api/settings.ts';

type SecretRef = Required<ObjectRef>;

/** A bare name is in `home`, the server's namespace. */
export function secretRefOf(name: string, home: string): SecretRef {
  return { namespace: home, ...refOf(name) };
}

/** The logins for every Plugin. */
export function sharedSecrets({ registries }: Settings, home: string): SecretRef[] {
  return (registries?.pullSecrets ?? []).map((name) => secretRefOf(name, home));
}

export function isAllowed(ref: SecretRef, settings: Settings, home: string): boolean {
  return (
    [home, ...(settings.registries?.secretNamespaces ?? [])].includes(ref.namespace) ||
    sharedSecrets(settings, home).some((common) => keyOf(common) === keyOf(ref))
  );
}

/** Why a platform's `imagePullSecret` may not be used, with the step to take. `field` is the platform's path. */
export function secretRefusal(name: string, field: string, settings: Settings, home: string): string | undefined {
  const ref = secretRefOf(name, home);
  if (isAllowed(ref, settings, home)) return undefined;
  return (
    `${field}.imagePullSecret: Secret ${keyOf(ref)} is in a namespace that is not listed. Add ${ref.namespace} to the ` +
    `CliManager's spec.registries.secretNamespaces, or copy the Secret to namespace ${home} and name the copy.`
  );
}
