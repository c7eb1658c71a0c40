// All that is used of client-node. Import this file only with `import()`: loading it costs 40 MiB.
export { KubeConfig } from '@kubernetes/client-node/dist/config.js';
export { PortForward } from '@kubernetes/client-node/dist/portforward.js';
