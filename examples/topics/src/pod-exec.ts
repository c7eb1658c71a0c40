// A command in a pod: a Kernel reports which kernel the pod of its name runs on.
import {
  allow,
  defineController,
  defineOperator,
  defineResource,
  execInPod,
  isPodReady,
  watch,
  z,
} from '@ballast/framework';
import { Pod } from '@ballast/framework/kinds';

/** Shows the kernel under the pod that has its name. */
export const Kernel = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Kernel',
  spec: z.object({ container: z.string().optional() }),
  status: z.object({ release: z.string().optional(), podUid: z.string().optional() }),
});

const kernels = defineController({
  for: Kernel,
  watches: [watch(Pod, ({ metadata }) => [metadata])],
  rights: [allow(Pod, 'exec')],
  async reconcile(kernel, { cache, client, status }) {
    const pod = cache.get(Pod, kernel.metadata);
    // Status records that the command has run, so that an operator at rest runs none.
    if (!pod || !isPodReady(pod) || pod.metadata.uid === kernel.status?.podUid) return;
    const { container } = kernel.spec;
    const { exitCode, stdout, stderr } = await execInPod(client, pod.metadata, ['uname', '-r'], { container });
    if (exitCode !== 0) throw new Error(`uname failed: ${stderr}`);
    status.set({ release: stdout.trim(), podUid: pod.metadata.uid });
  },
});

/** Asks each pod once. */
export const kernelOperator = defineOperator({ name: 'kernel-operator', controllers: [kernels] });
