import { connect } from 'node:tls';
import { codeOf } from '@ballast/framework';
import type { Address } from '@ballast/framework/http';
import type { Certificate } from '@ballast/framework/pki';

/** A port that cannot be reached says nothing about the certificates behind it. */
export type Handshake = { fingerprint: string } | 'refused' | 'unreachable';

const SILENCE_MS = 5000;
const TICKET_MS = 1000;

/** What a port serves to a client that shows `identity`, once it is certain that the node accepts that client. */
export function handshake({ host, port }: Address, identity: Certificate): Promise<Handshake> {
  const socket = connect({ host, port, ...identity, rejectUnauthorized: false, timeout: SILENCE_MS });
  return new Promise((resolve) => {
    socket.on('secureConnect', () => {
      const fingerprint = socket.getPeerCertificate().fingerprint256;
      const accept = (): void => {
        resolve({ fingerprint });
        socket.end();
      };
      if (socket.getProtocol() !== 'TLSv1.3') return accept();
      // In TLS 1.3 the node checks our certificate after our side of the handshake is done, so only a message from
      // it is proof. Most nodes send a session ticket. The others are asked something that both their ports answer.
      const asking = setTimeout(() => socket.writable && socket.write('HEAD / HTTP/1.0\r\n\r\n'), TICKET_MS);
      socket.on('session', accept).on('data', accept);
      socket.on('close', () => clearTimeout(asking));
    });
    socket
      .on('timeout', () => socket.destroy())
      .on('error', (error) =>
        resolve(/_ALERT_(?!PROTOCOL_VERSION)/.test(codeOf(error) ?? '') ? 'refused' : 'unreachable'),
      )
      .on('close', () => resolve('unreachable'));
  });
}
