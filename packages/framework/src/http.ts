export { readAll } from './http/body.ts';
export { type Address, addressOf, basicAuthorization, type ClientTls, HttpClient } from './http/client.ts';
export { proxyFor } from './http/proxy.ts';
