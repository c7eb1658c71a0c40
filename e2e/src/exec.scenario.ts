// Commands in a real container, with the RBAC that an operator ships with.
import { createHash, randomBytes } from 'node:crypto';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import {
  allow,
  Client,
  connectionTo,
  Discovery,
  defineController,
  defineOperator,
  execInPod,
  isPodReady,
  listen,
  Transport,
  waitFor,
  WriteRecorder,
} from '@ballast/framework';
import { ConfigMap, Pod } from '@ballast/framework/kinds';
import { describeUnless, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';

describeUnless(whyNoRealPods(), 'a command in a pod', () => {
  const cluster = useRealCluster();
  const container = (name) => ({
    name,
    image: 'busybox',
    command: ['sleep', 'infinity'],
    env: [{ name: 'ME', value: name }],
  });
  let [client, stranger, pod, hasStdin] = [];
  const run = (argv, options, caller = client) => execInPod(caller, pod, argv, { container: 'a', ...options });
  const exists = async (file) => (await run(['test', '-e', file])).exitCode === 0;

  beforeAll(async () => {
    const clientWith = async (name, rights) => {
      const controllers = [defineController({ for: ConfigMap, rights, reconcile() {} })];
      return new Client(new Transport(await cluster.authorize(defineOperator({ name, controllers }))));
    };
    [client, stranger] = [await clientWith('runner', [allow(Pod, 'exec')]), await clientWith('stranger', [])];
    pod = { namespace: await cluster.namespace(), name: 'app' };
    await cluster.client.create(Pod, { metadata: pod, spec: { containers: ['a', 'b'].map(container) } });
    await waitFor('the pod', async () => isPodReady(await cluster.client.get(Pod, pod)), { timeoutMs: 180_000 });
    hasStdin = Number((await new Discovery(client).serverVersion()).split('.')[1]) >= 30;
  });
  afterAll(() => [client, stranger].forEach((one) => one?.close()));

  test('gives its exit code and both outputs, in the container that is named', async () => {
    const script = ['sh', '-c', 'echo $ME é; echo bad >&2; exit 3'];
    expect(await run(script, { container: 'b' })).toEqual({ exitCode: 3, stdout: 'b é\n', stderr: 'bad\n' });
    expect(await run(['true'])).toEqual({ exitCode: 0, stdout: '', stderr: '' });
  });

  test('gets each argument as it is', async () => {
    const words = ['$ME; echo', '', 'a&command=b', '"%41 +\n', '*'];
    expect((await run(['printf', '[%s]', ...words])).stdout).toBe(words.map((word) => `[${word}]`).join(''));
    for (const argv of ['ls -l', [], ['rm', undefined]]) await expect(run(argv)).rejects.toThrow('list of texts');
  });

  test('reads its input to the end, or is not run where the cluster cannot end it', async () => {
    if (!hasStdin) {
      await expect(run(['touch', '/tmp/old'], { stdin: 'a' })).rejects.toThrow('needs Kubernetes 1.30');
      return expect(await exists('/tmp/old')).toBe(false);
    }
    const stdin = randomBytes(3_000_000);
    expect((await run(['sha256sum'], { stdin })).stdout).toContain(createHash('sha256').update(stdin).digest('hex'));
    for (const text of ['', 'é\n']) expect((await run(['cat'], { stdin: text })).stdout).toBe(text);
  });

  test('has limits on its output and its time, and can be aborted', async () => {
    const zeros = ['head', '-c', '1000000', '/dev/zero'];
    expect((await run(zeros, { maxOutputBytes: 1e6 })).stdout).toHaveLength(1e6);
    await expect(run(zeros, { maxOutputBytes: 1e6 - 1 })).rejects.toThrow('raise maxOutputBytes');
    await expect(run(['sleep', '600'], { timeoutMs: 500 })).rejects.toThrow('did not end within 500 ms');
    const stop = new AbortController();
    const script = ['sh', '-c', 'touch /tmp/began; sleep 600'];
    const calls = [run(script, { signal: stop.signal }), run(script, {}, client.scoped({ signal: stop.signal }))];
    await expect.poll(() => exists('/tmp/began')).toBe(true);
    stop.abort(new Error('enough'));
    expect(await Promise.allSettled(calls)).toMatchObject(Array(2).fill({ reason: { message: 'enough' } }));
  });

  test('says why it could not be run', async () => {
    await expect(run(['true'], {}, stranger)).rejects.toThrow("Add allow(Pod, 'exec')");
    await expect(run(['true'], {}, cluster.client.scoped({ impersonate: 'nobody' }))).rejects.toThrow(
      '"nobody" cannot',
    );
    await expect(run(['true'], { container: undefined })).rejects.toThrow('choose one of: [a b]');
    await expect(execInPod(client, { ...pod, name: 'absent' }, ['true'])).rejects.toMatchObject({ status: 404 });
    await expect(run(['/absent'])).rejects.toThrow(/Could not run \/absent in Pod .*no such file/);
  });

  test('is not run in a dry run, or without the lease', async () => {
    const touch = (scope) => run(['touch', '/tmp/ran'], {}, client.scoped(scope));
    const recorder = new WriteRecorder();
    await touch({ intercept: recorder.intercept });
    expect(recorder.unsent).toEqual([`POST /api/v1/namespaces/${pod.namespace}/pods/app/exec`]);
    const beforeWrite = () => {
      throw new Error('not the leader');
    };
    await expect(touch({ beforeWrite })).rejects.toThrow('not the leader');
    expect(await exists('/tmp/ran')).toBe(false);
  });

  test('is not run again when its connection is lost', async () => {
    const { context } = client.connection;
    const { hostname, port } = new URL(context.cluster.server);
    const sockets = [];
    const relay = createServer((socket) => {
      sockets.push(socket);
      pipeline(socket, connect(Number(port), hostname), socket, () => {});
    });
    onTestFinished(() => relay.close());
    const server = `https://127.0.0.1:${await listen(relay, { host: '127.0.0.1', port: 0 })}`;
    const proxied = new Client(new Transport(connectionTo({ ...context, cluster: { ...context.cluster, server } })));
    let attempts = 0;
    const script = ['sh', '-c', 'echo once >> /tmp/count; sleep 600'];
    const call = run(script, {}, proxied.scoped({ beforeWrite: () => attempts++ })).catch((error) => error);
    await expect.poll(() => exists('/tmp/count')).toBe(true);
    for (const socket of sockets) socket.destroy();
    expect([(await call).name, attempts]).toEqual(['ConnectionError', 1]);
  });
});
