import { type Controller, defineController, type Manifest, manifestOf, REVIEW_RULES, watch } from '@ballast/framework';
import { ClusterRole, Secret, Service } from '@ballast/framework/kinds';
import { GLOBAL_CATALOG_NAMESPACE } from '@ballast/olm-api';
import { renew } from '../../certificates/renewal.ts';
import { caBundleOf, datesOf, servingCertData, servingCertIn } from '../../certificates/serving-cert.ts';
import { APIService } from '../../model/kinds.ts';
import { NO_OWNER_LABELS, plainOwner } from '../../model/ownership.ts';
import { PACKAGES } from '../../packages/manifests.ts';
import type { OlmServices } from '../services/services.ts';
import { OlmSettings } from '../services/settings.ts';

export const PACKAGE_PORT = 5443;
export const PACKAGE_SERVICE = { namespace: GLOBAL_CATALOG_NAMESPACE, name: 'olm-packages' };
export const PACKAGE_SECRET = { ...PACKAGE_SERVICE, name: 'olm-packages-cert' };
const REPLICA_LABELS = { name: 'olm' };

const API = { name: `${PACKAGES.version}.${PACKAGES.group}` };

export const packageService: Manifest = manifestOf(Service, {
  metadata: PACKAGE_SERVICE,
  spec: { selector: REPLICA_LABELS, ports: [{ name: 'https', port: 443, targetPort: PACKAGE_PORT }] },
});

/** Reconciles the package server's certificate and APIService, while it has a Service and a port. */
export function packageRegistration({ packagePort }: OlmServices): Controller {
  return defineController({
    for: Service,
    name: 'package-server',
    filter: PACKAGE_SERVICE,
    owns: [Secret],
    watches: [watch(APIService, ({ metadata }) => (metadata.name === API.name ? [PACKAGE_SERVICE] : []))],
    rights: REVIEW_RULES.map((rule) => ({ rule, clusterWide: true })),
    async reconcile(_, { apply, cache, client, requeueAfter, settings }) {
      // An API that nothing answers would break discovery for the whole cluster.
      if (packagePort === undefined) return;
      const lifetimeMs = settings(OlmSettings).certificateLifetime;
      const old = servingCertIn(cache.get(Secret, PACKAGE_SECRET), PACKAGE_SERVICE);
      const keys =
        old && Date.now() < datesOf(old).renewAt
          ? old
          : await renew(PACKAGE_SERVICE, old, { cache, writer: client, lifetimeMs });
      await apply(Secret, { metadata: PACKAGE_SECRET, type: 'kubernetes.io/tls', data: servingCertData(keys) });
      requeueAfter(datesOf(keys).renewAt - Date.now());

      // Take the APIService from the Go OLM's CSV, or deleting that CSV would delete it too.
      if (cache.get(APIService, API)?.metadata.labels?.['olm.owner'])
        await client.patch(APIService, API, { metadata: { labels: NO_OWNER_LABELS } });
      // It must go when OLM is uninstalled, and only a cluster-scoped owner can see to that.
      const role = cache.get(ClusterRole, { name: 'olm' });
      const { group, version } = PACKAGES;
      const spec = {
        group,
        version,
        service: { ...PACKAGE_SERVICE, port: 443 },
        caBundle: caBundleOf(keys),
        groupPriorityMinimum: 2000,
        versionPriority: 15,
      };
      await apply(
        APIService,
        { metadata: { ...API, ownerReferences: role && [plainOwner(role)] }, spec },
        // Adopting is safe: only an OLM serves this API.
        { owned: false, adopt: true },
      );
    },
  });
}
