import { BlockList, isIP } from 'node:net';

/**
 * The proxy that the environment names for a server, as Go reads it. Loopback never has one. Node's own reading of
 * `NO_PROXY` knows no CIDR ranges, and does not take `example.com` to cover its subdomains.
 */
export function proxyFor({ host, port }: { host: string; port: number }, env: NodeJS.ProcessEnv): string | undefined {
  const exempt = `localhost,127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ''}`.toLowerCase().split(/[\s,]+/);
  const matches = (entry: string): boolean => {
    const [network = '', bits] = entry.split('/');
    if (bits !== undefined && isIP(network) !== 0 && isIP(network) === isIP(host)) {
      const [list, family] = [new BlockList(), isIP(host) === 6 ? ('ipv6' as const) : ('ipv4' as const)];
      list.addSubnet(network, Number(bits), family);
      return list.check(host, family);
    }
    const name = entry.replace(`:${port}`, '').replace(/^\*(?=\.)/, '');
    return entry === '*' || host === name || (name !== '' && host.endsWith(name.startsWith('.') ? name : `.${name}`));
  };
  return exempt.some(matches) ? undefined : env.HTTPS_PROXY || env.https_proxy || undefined;
}

/** What makes an agent use a proxy. Node would pass over a kind that it does not know, and connect directly. */
export function proxyEnvFor(proxy: string): { HTTP_PROXY: string; HTTPS_PROXY: string } {
  const url = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  if (!url) throw new Error("the proxy's address is not a URL; write http://HOST:PORT");
  if (!/^https?:$/.test(url.protocol)) throw new Error(`a ${url.protocol} proxy is not supported; use http or https`);
  return { HTTP_PROXY: url.href, HTTPS_PROXY: url.href };
}

/** Node's error for a refused tunnel quotes the proxy's URL, password and all. */
export function withoutProxyLogin(error: Error, proxy: string | undefined): Error {
  if (!proxy || !error.message.includes(proxy)) return error;
  return new Error(error.message.replaceAll(proxy, `the proxy ${new URL(proxy).host}`));
}
