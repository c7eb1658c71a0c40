// One OpenSearchCluster as its users see it: through Kubernetes and its REST API, with nothing from the operator's code.
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { type Client, isPodReady, reachPod, secretText, type ServiceAddress } from '@ballast/framework';
import { Pod, Secret } from '@ballast/framework/kinds';
import type { Certificate } from '@ballast/framework/pki';

export interface ClusterRef {
  namespace: string;
  name: string;
}

export interface Login {
  username: string;
  password: string;
}

export interface SearchCall {
  method?: string;
  /** Text is sent as it is. */
  body?: object | string;
  /** Default: the administrator's, from its Secret. */
  login?: Login | Certificate;
  /** Default: the ready pods in turn, as a Service would. */
  pod?: Pod;
}

export interface SearchReply {
  status: number;
  body: unknown;
}

/** How long the list of pods is reused. A Service, too, learns a little late that a pod has stopped. */
const PODS_MS = 500;
const TIMEOUT_MS = 60_000;

export class Search {
  readonly client: Client;
  readonly ref: ClusterRef;
  readonly #addresses = new Map<string, Promise<ServiceAddress>>();
  readonly #agents = { plain: new http.Agent({ keepAlive: true }), tls: new https.Agent({ keepAlive: true }) };
  #recent: { at: number; view: Promise<{ pods: Pod[]; ca: string; admin: Login }> } | undefined;
  #turn = 0;

  constructor(client: Client, ref: ClusterRef) {
    this.client = client;
    this.ref = ref;
  }

  /** With the bootstrap pod. They may have either family of labels. */
  async pods(): Promise<Pod[]> {
    const pods = await this.client.list(Pod, { namespace: this.ref.namespace });
    return pods.filter(({ metadata: { labels = {} } }) =>
      ['opensearch.org', 'opster.io'].some((family) => labels[`${family}/opensearch-cluster`] === this.ref.name),
    );
  }

  async readyPods(): Promise<Pod[]> {
    return (await this.#view()).pods;
  }

  async secretText(name: string, key: string): Promise<string> {
    return secretText(await this.client.get(Secret, { namespace: this.ref.namespace, name }), key);
  }

  /** Any status is an answer. */
  async call(path: string, { method = 'GET', body, login, pod: given }: SearchCall = {}): Promise<SearchReply> {
    const { pods, ca, admin } = await this.#view();
    const pod = given ?? pods[this.#turn++ % pods.length];
    if (!pod) throw new Error(`No pod of ${this.ref.name} is ready`);
    const { host, port } = await this.addressOf(pod, 'http');
    const who = login ?? admin;
    const options = {
      ...{ host, port, path, method, signal: AbortSignal.timeout(TIMEOUT_MS) },
      ...('cert' in who ? who : { auth: `${who.username}:${who.password}` }),
      headers: { 'content-type': 'application/json' },
    };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = ca
        ? https.request({ ...options, ca, servername: this.ref.name, agent: this.#agents.tls }, resolve)
        : http.request({ ...options, agent: this.#agents.plain }, resolve);
      request.on('error', reject).end(typeof body === 'object' ? JSON.stringify(body) : body);
    });
    const reply = await text(response);
    const isJson = reply !== '' && response.headers['content-type']?.includes('json');
    return { status: response.statusCode ?? 0, body: isJson ? JSON.parse(reply) : reply };
  }

  /** The body of a successful reply. */
  async ask(path: string, call: SearchCall = {}): Promise<unknown> {
    const { status, body } = await this.call(path, call);
    if (status >= 300) throw new Error(`${call.method ?? 'GET'} ${path} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  addressOf(pod: Pod, portName: 'http' | 'transport'): Promise<ServiceAddress> {
    const ports = pod.spec?.containers.flatMap((container) => container.ports ?? []);
    const port = ports?.find(({ name }) => name === portName)?.containerPort ?? 9200;
    const key = `${pod.metadata.uid} ${port}`;
    const address = this.#addresses.get(key) ?? reachPod(this.client, pod, port);
    this.#addresses.set(key, address);
    return address;
  }

  async close(): Promise<void> {
    for (const agent of Object.values(this.#agents)) agent.destroy();
    for (const address of this.#addresses.values()) (await address).close();
  }

  #view(): Promise<{ pods: Pod[]; ca: string; admin: Login }> {
    if (!this.#recent || performance.now() > this.#recent.at + PODS_MS) {
      const { name } = this.ref;
      const view = Promise.all([
        this.pods(),
        this.secretText(`${name}-http-cert`, 'ca.crt'),
        ...['username', 'password'].map((key) => this.secretText(`${name}-admin-password`, key)),
      ]).then(([pods, ca, username, password]) => ({
        pods: pods.filter((pod) => isPodReady(pod) && !pod.metadata.deletionTimestamp),
        ca,
        admin: { username: username ?? '', password: password ?? '' },
      }));
      // Like a Service, this uses the last known pods while the API server is down.
      const last = this.#recent?.view;
      this.#recent = { at: performance.now(), view: last ? view.catch(() => last) : view };
    }
    return this.#recent.view;
  }
}
