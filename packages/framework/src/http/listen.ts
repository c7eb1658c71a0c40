import { once } from 'node:events';
import type { Server } from 'node:net';
import { messageOf } from '../core/values/errors.ts';

/** Where a server listens. With no host it listens on every interface, and with port 0 on any free port. */
export interface BindAddress {
  host?: string;
  port: number;
}

/** Starts a server and returns its port. If the port is taken, it throws an error that names it. */
export async function listen(server: Server, { host, port }: BindAddress): Promise<number> {
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (cause) {
    throw new Error(`Cannot listen on ${host ?? ''}:${port} (${messageOf(cause)}). Choose another port.`, { cause });
  }
  const address = server.address();
  return typeof address === 'object' && address ? address.port : port;
}

/** Reads `:8080`, `host:8080` or `[::1]:8080`, or throws. As in controller-runtime, `0` and `""` mean no listener. */
export function parseBindAddress(text: string): BindAddress | undefined {
  if (text === '0' || text === '') return undefined;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new Error(`"${text}" is not an address. Write HOST:PORT or :PORT, or 0 for no listener.`);
  }
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}
