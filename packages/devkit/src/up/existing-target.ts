import { createClient, type KubeObject, type OperatorDefinition } from '@ballast/framework';
import { Node, StorageClass } from '@ballast/framework/kinds';
import { parseReference } from '@ballast/oci';
import { ClusterServiceVersion } from '@ballast/olm-api';
import { DEFAULT_BASE, pullBases } from '../packaging/images.ts';
import { entryOf, Inventory } from './inventory.ts';
import { step } from './progress.ts';
import { PullLogin } from './pull-secret.ts';
import { portForward, type Target } from './target.ts';

interface ExistingOptions {
  kubeconfig: string;
  context?: string;
  registry: string;
  baseImage?: string;
  /** A Docker configuration file, or `false` for no login. Default: the user's. */
  pullSecret?: string | false;
  samples: boolean;
  definitions: readonly OperatorDefinition[];
  signal: AbortSignal;
}

/** A cluster that the user has. It throws, having written nothing, if installing there would do harm or could not work. */
export async function checkExistingTarget(options: ExistingOptions, stack: AsyncDisposableStack): Promise<Target> {
  const { kubeconfig, context, baseImage = DEFAULT_BASE, signal } = options;
  const registry = options.registry.replace(/\/+$/, '');
  parseReference(`${registry}/olm`);
  const pullLogin = options.pullSecret === false ? undefined : await PullLogin.find(registry, options.pullSecret);
  const client = stack.adopt(createClient({ kubeconfig, context }), (opened) => opened.close());
  step(`Checking context ${client.connection.context.name} at ${client.connection.context.cluster.server}`);

  const inventory = await Inventory.read(client);
  for (const crd of options.definitions.flatMap(({ crds }) => crds)) {
    if (!(await inventory.isForeign(entryOf(crd)))) continue;
    const what = crd.metadata.name.endsWith(ClusterServiceVersion.group) ? 'an OLM' : 'an operator of the same API';
    throw new Error(
      `This cluster already has ${what}: the CRD ${crd.metadata.name} exists. Remove it, or use another cluster. Nothing was changed.`,
    );
  }
  const isDefault = ({ metadata }: KubeObject): boolean =>
    metadata.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true';
  if (!(await client.list(StorageClass)).some(isDefault)) {
    const problem = 'This cluster has no default storage class';
    if (options.samples)
      throw new Error(`${problem}, which the OpenSearch sample needs. Mark one as the default. Nothing was changed.`);
    step(`${problem}: each OpenSearch pool will have to name one`);
  }

  const nodes = await client.list(Node, { selector: { matchLabels: { 'kubernetes.io/os': 'linux' } } });
  const architectures = new Set(nodes.flatMap(({ metadata }) => metadata.labels?.['kubernetes.io/arch'] ?? []));
  if (architectures.size === 0) architectures.add('amd64');
  const platforms = [...architectures].sort().map((architecture) => ({ os: 'linux', architecture }));
  return {
    client,
    kubeconfig,
    registry: { pushAddress: registry, pullAddress: registry },
    pullLogin,
    refusesLogin: options.pullSecret === false,
    realPods: true,
    disposable: false,
    bases: () => pullBases(baseImage, platforms, signal),
    // The Service's own port, so that `kubectl port-forward` gives the same URL after we have gone.
    urlOf: (service) => portForward(client, service, stack, service.port),
  };
}
