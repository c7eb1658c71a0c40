import type { Registry } from '@ballast/cluster';
import { type Client, forwardService, type ServicePort } from '@ballast/framework';
import type { RemoteImage } from '@ballast/oci';
import type { PullLogin } from './pull-secret.ts';

/** A cluster to install on, however it came to be. */
export interface Target {
  client: Client;
  kubeconfig: string;
  /** Each address may end in a path, under which our images go. */
  registry: Registry;
  /** For a registry that may be private. */
  pullLogin?: PullLogin;
  /** Whether the user asked that the cluster hold no login. */
  refusesLogin?: boolean;
  /** The base of the operators' images, for each platform of the nodes. */
  bases(): Promise<RemoteImage[]>;
  /** Whether pods run. If not, only the operators do, as local processes. */
  realPods: boolean;
  /** Whether the cluster is ours alone, and ends with this process. */
  disposable: boolean;
  /** Puts in the registry what the samples need and the cluster cannot fetch. */
  prepareSamples?(): Promise<void>;
  /** A loopback URL that leads to a Service, which need not exist yet. */
  urlOf(service: ServicePort): Promise<string>;
  /** Aborts if the cluster dies. */
  failure?: AbortSignal;
}

/** Forwards a loopback port to a Service until `stack` ends, and returns its URL. Default port: any free one. */
export async function portForward(
  client: Client,
  service: ServicePort,
  stack: AsyncDisposableStack,
  port?: number,
): Promise<string> {
  const address = stack.adopt(await forwardService(client, service, port), (opened) => opened.close());
  return `http://${address.host}:${address.port}`;
}
