import { Ingress, Service } from '@ballast/framework/kinds';
import type { CliManager } from '../../api/cli-manager.ts';
import { HTTPRoute, Route } from '../../api/foreign-kinds.ts';
import { SERVING_CERTIFICATE } from '../../api/names.ts';
import * as assets from '../../decisions/operand/assets.ts';
import { ASSET_VALUES } from '../../decisions/operand/deployment.ts';
import { httpRouteOf, INGRESS_CERTIFICATE, ingressOf } from '../../decisions/operand/exposure.ts';
import { deleteMisissuedCertificate, metricsHostOf, reconcileCertificate } from './certificate.ts';
import { type Context, TAKE_OVER } from './context.ts';

/** Asks OpenShift's service CA for a certificate. Only one Service may ask for each Secret. */
const SERVICE_CA_REQUEST = 'service.beta.openshift.io/serving-cert-secret-name';

/** The two Services, and the certificate of the one for metrics. */
export async function reconcileServices(manager: CliManager, isOpenShift: boolean, context: Context): Promise<void> {
  const metrics = assets.metricsService(ASSET_VALUES);
  if (isOpenShift) metrics.metadata.annotations = { [SERVICE_CA_REQUEST]: SERVING_CERTIFICATE };
  await context.apply(Service, assets.service(ASSET_VALUES), TAKE_OVER);
  await context.apply(Service, metrics, TAKE_OVER);
  if (isOpenShift) await deleteMisissuedCertificate(manager, context);
  else await reconcileCertificate(manager, SERVING_CERTIFICATE, [metricsHostOf(manager)], context);
}

/** Applies what the spec asks for, or else a Route where there are Routes. Returns the host, if one is known. */
export async function reconcileExposure(
  manager: CliManager,
  plainHttp: boolean | undefined,
  context: Context,
): Promise<string | undefined> {
  const { apply, cache } = context;
  const { ingress, gateway } = manager.spec;
  if (ingress && !ingress.tlsSecretName)
    await reconcileCertificate(manager, INGRESS_CERTIFICATE, [ingress.host], context);
  if (ingress) await apply(Ingress, ingressOf(ingress));
  if (gateway) await apply(HTTPRoute, httpRouteOf(gateway));
  if ((ingress ?? gateway) || !cache.serves(Route)) return (ingress ?? gateway)?.host;
  const desired = assets.route({ ...ASSET_VALUES, INSECURE_POLICY: plainHttp ? 'Allow' : 'Redirect' });
  // The Go operator's fields stay. They may hold the host and the certificate, and a new host breaks every krew client.
  const route = await apply(Route, desired, { adopt: TAKE_OVER.adopt });
  return route.spec.host || route.status?.ingress?.find(({ host }) => host)?.host;
}
