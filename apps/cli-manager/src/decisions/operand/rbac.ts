import { allow, type DraftOf, type ObjectRef } from '@ballast/framework';
import { ConfigMap, type PolicyRule, Role, type RoleBinding, Secret, ServiceAccount } from '@ballast/framework/kinds';
import { OPENSHIFT_CONFIG } from '../../api/names.ts';
import type { Settings } from '../../api/settings.ts';
import { sharedSecrets } from '../registry/secret-policy.ts';

/** The server's rules, by namespace. */
export type Grants = ReadonlyMap<string, PolicyRule[]>;

/**
 * What the server may get outside `home`, its own namespace: every Secret of a listed namespace, each of the
 * `pullSecrets`, and the ConfigMap of OpenShift's registry CAs. A Plugin can publish whatever those logins can pull.
 */
export function grantsFor(settings: Settings, home: string, caConfigMap: string | undefined): Grants {
  const listed = [...new Set(settings.registries?.secretNamespaces)];
  const wanted = [
    ...listed.map((namespace) => ({ namespace, ...allow(Secret, ['get']) })),
    ...sharedSecrets(settings, home).map((ref) => ({ ...ref, ...allow(Secret, ['get'], { names: [ref.name] }) })),
    ...(caConfigMap ? [{ namespace: OPENSHIFT_CONFIG, ...allow(ConfigMap, ['get'], { names: [caConfigMap] }) }] : []),
  ].filter(({ namespace }) => namespace !== home);
  const byNamespace = Map.groupBy(wanted, ({ namespace }) => namespace);
  return new Map([...byNamespace].map(([namespace, rights]) => [namespace, rights.map(({ rule }) => rule)]));
}

/** Binds the role of the binding's own name to a service account. */
export function bindingOf(
  metadata: ObjectRef,
  account: Required<ObjectRef>,
  kind = Role.kind,
): DraftOf<typeof RoleBinding> {
  const roleRef = { apiGroup: Role.group, kind, name: metadata.name };
  return { metadata, roleRef, subjects: [{ kind: ServiceAccount.kind, ...account }] };
}
