// How users reach the index from outside the cluster.
import { type DraftOf, TerminalError } from '@ballast/framework';
import { Ingress } from '@ballast/framework/kinds';
import type { CliManager } from '../api/cli-manager.ts';
import { HTTPRoute, Route } from '../api/foreign-kinds.ts';
import { INDEX_PATH, OPERAND, OPERAND_PORT } from '../api/names.ts';
import * as assets from './assets.ts';
import { issueOwn } from './certificate.ts';
import { type Context, isGoOperators } from './context.ts';
import { valuesOf } from './operand.ts';

type Spec = CliManager['spec'];

const metadata = { name: OPERAND, labels: { app: OPERAND } };
const INGRESS_CERTIFICATE = `${OPERAND}-ingress-cert`;

/** Why the spec cannot be exposed as it asks. */
export function exposureRefusal({ spec }: CliManager, { cache }: Context): TerminalError | undefined {
  if (!spec.gateway || cache.serves(HTTPRoute)) return undefined;
  return new TerminalError(
    'NoGatewayAPI',
    'spec.gateway: this cluster has no HTTPRoute API. Install the Gateway API, or use spec.ingress.',
  );
}

/** Applies what the spec asks for, or else a Route where there are Routes. Returns the host, if one is known. */
export async function expose(
  manager: CliManager,
  plainHttp: boolean | undefined,
  context: Context,
): Promise<string | undefined> {
  const { apply, cache } = context;
  const { ingress, gateway } = manager.spec;
  if (ingress && !ingress.tlsSecretName) await issueOwn(manager, INGRESS_CERTIFICATE, [ingress.host], context);
  if (ingress) await apply(Ingress, ingressOf(ingress));
  if (gateway) await apply(HTTPRoute, httpRouteOf(gateway));
  if ((ingress ?? gateway) || !cache.serves(Route)) return (ingress ?? gateway)?.host;
  // Its host and certificate may be recorded as the Go operator's, so that one's fields are not taken over.
  const route = await apply(
    Route,
    assets.route({ ...valuesOf(manager), INSECURE_POLICY: plainHttp ? 'Allow' : 'Redirect' }),
    { adopt: isGoOperators },
  );
  return route.spec.host || route.status?.ingress?.find(({ host }) => host)?.host;
}

function ingressOf({
  host,
  className,
  annotations,
  tlsSecretName = INGRESS_CERTIFICATE,
}: NonNullable<Spec['ingress']>): DraftOf<typeof Ingress> {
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
function httpRouteOf({ host, ...gateway }: NonNullable<Spec['gateway']>): DraftOf<typeof HTTPRoute> {
  const rule = {
    matches: [{ path: { type: 'PathPrefix', value: INDEX_PATH } }],
    backendRefs: [{ group: '', kind: 'Service', name: OPERAND, port: OPERAND_PORT, weight: 1 }],
  };
  return {
    metadata,
    spec: { hostnames: [host], parentRefs: [{ group: HTTPRoute.group, kind: 'Gateway', ...gateway }], rules: [rule] },
  };
}
