// The objects that tell API servers which authorities to trust.
import type { Client } from '../client/client.ts';
import type { Kind } from '../core/api/kind.ts';
import { CustomResourceDefinition } from '../core/api/kinds.ts';
import type { KubeObject } from '../core/api/object.ts';
import type { WebhookSpec } from '../operator/webhooks.ts';
import { CONFIGURATIONS } from './names.ts';

/** An object to watch, from where it was read. */
export interface Observed {
  kind: Kind;
  name: string;
  namespace?: string;
  /** A watch from here sees every later change. */
  resourceVersion: string;
}

/** A webhook configuration or a CRD, as it was read. */
interface CaBundleTarget extends Observed {
  /** Sets its CA bundle if that differs, and says whether it did. It fails if the object has changed meanwhile. */
  trust(caBundle: string): Promise<boolean>;
}

/** The names of the configurations and CRDs that point at an operator's webhooks, by kind. */
export function caBundleTargetsOf(operator: string, specs: readonly WebhookSpec[]): { kind: Kind; names: string[] }[] {
  const crds = specs.flatMap((spec) => (spec.type === 'conversion' ? [spec.crd] : []));
  return [
    ...configurationsOf(specs).map((kind) => ({ kind, names: [operator] })),
    ...(crds.length > 0 ? [{ kind: CustomResourceDefinition, names: crds }] : []),
  ];
}

/** Reads the objects of {@link caBundleTargetsOf}. One that does not exist needs no bundle yet. */
export function readCaBundleTargets(
  client: Client,
  operator: string,
  specs: readonly WebhookSpec[],
): Promise<CaBundleTarget[]> {
  async function read<T extends KubeObject>(
    kind: Kind<T>,
    name: string,
    patchOf: (object: T, caBundle: string) => object | undefined,
  ): Promise<CaBundleTarget> {
    const { items, resourceVersion } = await client.snapshot(kind, { name });
    const [object] = items;
    const trust = async (caBundle: string): Promise<boolean> => {
      const patch = object && patchOf(object, caBundle);
      if (!patch) return false;
      await client.patch(kind, { name }, { metadata: { resourceVersion: object.metadata.resourceVersion }, ...patch });
      return true;
    };
    return { kind, name, resourceVersion, trust };
  }
  return Promise.all([
    ...configurationsOf(specs).map((kind) => read(kind, operator, configurationPatch)),
    ...specs.flatMap((spec) =>
      spec.type === 'conversion' ? [read(CustomResourceDefinition, spec.crd, crdPatch)] : [],
    ),
  ]);
}

type Configuration = KubeObject & { webhooks?: { clientConfig: { caBundle?: string } }[] };

function configurationsOf(specs: readonly WebhookSpec[]): Kind<Configuration>[] {
  return [...new Set(specs.flatMap(({ type }) => (type === 'conversion' ? [] : [CONFIGURATIONS[type]])))];
}

function configurationPatch({ webhooks = [] }: Configuration, caBundle: string): object | undefined {
  if (webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) return undefined;
  return { webhooks: webhooks.map((webhook) => ({ ...webhook, clientConfig: { ...webhook.clientConfig, caBundle } })) };
}

function crdPatch({ spec }: CustomResourceDefinition, caBundle: string): object | undefined {
  const clientConfig = spec.conversion?.webhook?.clientConfig;
  if (!clientConfig || clientConfig.caBundle === caBundle) return undefined;
  return { spec: { conversion: { webhook: { clientConfig: { caBundle } } } } };
}
