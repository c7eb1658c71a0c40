import { BlockList, isIP } from 'node:net';
import { codeOf, messageOf } from '@ballast/framework';

function subnets(...list: [string, number][]): (address: string) => boolean {
  const blocks = new BlockList();
  for (const [network, prefix] of list) blocks.addSubnet(network, prefix, isIP(network) === 6 ? 'ipv6' : 'ipv4');
  return (address) => isIP(address) !== 0 && blocks.check(address, isIP(address) === 6 ? 'ipv6' : 'ipv4');
}

/** Whether an IP address is link-local. Cloud metadata services live there, and no registry does. */
export const isLinkLocal = subnets(['169.254.0.0', 16], ['fe80::', 10], ['fd00:ec2::254', 128]);

/** A host that policy forbids. No mirror or other fallback is tried after it. */
export class RefusedAddressError extends Error {
  override readonly name = 'RefusedAddressError';
}

const isPrivate = subnets(['127.0.0.0', 8], ['::1', 128], ['10.0.0.0', 8], ['172.16.0.0', 12], ['192.168.0.0', 16]);

/** Whether a host may be reached without TLS: loopback, private addresses and `.local` names, as for Docker's tools. */
export function allowsPlainHttp(host: string): boolean {
  return /(^|\.)localhost$|\.local$/.test(host) || isPrivate(host);
}

const CERTIFICATE_CODES =
  /CERT|CRL|ISSUER|SIGNATURE|^(INVALID_(CA|PURPOSE)|PATH_LENGTH_EXCEEDED|HOSTNAME_MISMATCH|UNSPECIFIED)$/;

/**
 * Whether a host spoke TLS, and one side refused the other. Falling back to plain HTTP after that would send the login
 * in the clear, to a host that may be an impostor.
 */
export function isTlsRefusal(error: unknown): boolean {
  // The other side's refusal is an alert, which Node often reports as a mere EPROTO. Only OpenSSL's text tells.
  return CERTIFICATE_CODES.test(codeOf(error) ?? '') || /SSL alert number/.test(messageOf(error));
}
