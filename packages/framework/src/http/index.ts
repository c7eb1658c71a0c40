export * from './body.ts';
export * from './client.ts';
export { proxyFor } from './proxy.ts';
