// How users reach the index from outside the cluster.
import type { DraftOf } from '@ballast/framework';
import type { Ingress } from '@ballast/framework/kinds';
import type { CliManager } from '../../api/cli-manager.ts';
import { HTTPRoute } from '../../api/foreign-kinds.ts';
import { INDEX_PATH, OPERAND, OPERAND_PORT } from '../../api/names.ts';

type Spec = CliManager['spec'];

export const INGRESS_CERTIFICATE = `${OPERAND}-ingress-cert`;
const metadata = { name: OPERAND, labels: { app: OPERAND } };

/** The URL that krew downloads from. `host` is that of the Ingress, gateway or Route. */
export function serverUrlOf(
  namespace: string,
  from: { externalURL?: string; host?: string; plainHttp?: boolean },
): string {
  const derived = from.host ? `https://${from.host}` : `http://${OPERAND}.${namespace}.svc:${OPERAND_PORT}`;
  const url = from.externalURL?.replace(/\/+$/, '') ?? derived;
  return from.plainHttp ? url.replace(/^https:/, 'http:') : url;
}

export function ingressOf(ingress: NonNullable<Spec['ingress']>): DraftOf<typeof Ingress> {
  const { host, className, annotations, tlsSecretName = INGRESS_CERTIFICATE } = ingress;
  const backend = { service: { name: OPERAND, port: { number: OPERAND_PORT } } };
  return {
    metadata: { ...metadata, annotations },
    spec: {
      ingressClassName: className,
      tls: [{ hosts: [host], secretName: tlsSecretName }],
      rules: [{ host, http: { paths: [{ path: INDEX_PATH, pathType: 'Prefix', backend }] } }],
    },
  };
}

/** Its lists are atomic, so the API's defaults are spelled out, or each apply would differ from what is stored. */
export function httpRouteOf({ host, ...gateway }: NonNullable<Spec['gateway']>): DraftOf<typeof HTTPRoute> {
  const rule = {
    matches: [{ path: { type: 'PathPrefix', value: INDEX_PATH } }],
    backendRefs: [{ group: '', kind: 'Service', name: OPERAND, port: OPERAND_PORT, weight: 1 }],
  };
  return {
    metadata,
    spec: { hostnames: [host], parentRefs: [{ group: HTTPRoute.group, kind: 'Gateway', ...gateway }], rules: [rule] },
  };
}
