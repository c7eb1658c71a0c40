/**
 * What an operator's image starts Node with. V8 sizes its heap for throughput, and lets garbage grow to several times
 * what is live. An operator mostly waits for the API server, so it collects sooner.
 */
export const IMAGE_NODE_FLAGS = ['--max-semi-space-size=4', '--heap-growing-percent=25'] as const;
