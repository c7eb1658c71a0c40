import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { whyNoCgroups } from './cgroup-support.ts';

const v1 = (...names) => Object.fromEntries(names.map((name) => [`${name}/cgroup.procs`, '1\n']));
const MACHINE = { 'cgroup.controllers': 'cpuset cpu io memory pids\n', 'cgroup.procs': '2\n3\n' };
const CONTAINER = { ...MACHINE, 'cgroup.type': 'domain\n' };
const mounted = (shown, options) => `35 24 0:30 ${shown} ROOT rw,relatime shared:9 - cgroup2 cgroup2 ${options}\n`;

test.each([
  ['v1', v1('cpu', 'cpuacct', 'cpuset', 'memory', 'devices'), undefined],
  ['hybrid', { ...v1('cpu', 'cpuacct', 'cpuset', 'memory', 'devices'), 'unified/cgroup.controllers': '' }, undefined],
  ['v1 without memory', v1('cpu', 'cpuacct', 'cpuset', 'devices'), /has no memory controller$/],
  ['nothing mounted', {}, /has no cpu or .* controller$/],
  ["a v2 machine's root, with its kernel threads", MACHINE, undefined],
  ['v2 without memory', { ...MACHINE, 'cgroup.controllers': 'cpuset cpu io pids\n' }, /has no memory controller$/],
  ['v2 with cpuset but not cpu', { ...MACHINE, 'cgroup.controllers': 'cpuset memory\n' }, /has no cpu controller$/],
  ["a container's root with processes", CONTAINER, /holds processes.*--cgroupns=host/],
  ["a container's root that was emptied", { ...CONTAINER, 'cgroup.procs': '' }, undefined],
  ["a container's threaded root", { ...CONTAINER, 'cgroup.type': 'domain threaded\n' }, /is threaded/],
  ["systemd's root", { ...MACHINE, mountinfo: mounted('/', 'rw,nsdelegate') }, undefined],
  ["the machine's root, bound into a container", { ...MACHINE, mountinfo: mounted('/../..', 'rw') }, undefined],
  [
    "systemd's root, bound over a container's own",
    { ...MACHINE, mountinfo: mounted('/', 'rw,nsdelegate') + mounted('/../..', 'rw,nsdelegate') },
    /outside this container's cgroup namespace/,
  ],
])('%s', (_, files, reason) => {
  const root = mkdtempSync(join(tmpdir(), 'cgroups-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [file, text] of Object.entries({ mountinfo: '', ...files })) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text.replaceAll('ROOT', root));
  }
  expect(whyNoCgroups(root, join(root, 'mountinfo'))).toEqual(reason && expect.stringMatching(reason));
});
