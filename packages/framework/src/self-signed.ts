// Every operator needs this one fixed certificate. Making it through pki.ts would put node-forge into them all.
import { generateKeyPair, randomBytes, sign, X509Certificate } from 'node:crypto';
import { promisify } from 'node:util';
import type { Certificate } from './certificates.ts';

const TAG = { integer: 2, bits: 3, null: 5, oid: 6, text: 12, utcTime: 23, time: 24, sequence: 48, set: 49 };
const OID = { commonName: '550403', sha256WithRsa: '2a864886f70d01010b' };

/** An X.509 v1 certificate that names no host and never expires, for a server whose clients do not verify it. */
export async function createSelfSigned(): Promise<Certificate> {
  const { publicKey, privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  const oid = (hex: string): Buffer => der('oid', Buffer.from(hex, 'hex'));
  const algorithm = der('sequence', oid(OID.sha256WithRsa), der('null'));
  const name = der(
    'sequence',
    der('set', der('sequence', oid(OID.commonName), der('text', Buffer.from('self-signed')))),
  );
  // The first byte keeps the number positive and minimally encoded.
  const serial = der('integer', Buffer.of(1), randomBytes(15));
  const validity = der(
    'sequence',
    der('utcTime', Buffer.from('700101000000Z')),
    der('time', Buffer.from('99991231235959Z')),
  );
  const signed = der(
    'sequence',
    serial,
    algorithm,
    name,
    validity,
    name,
    publicKey.export({ type: 'spki', format: 'der' }),
  );
  const signature = der('bits', Buffer.of(0), sign('sha256', signed, privateKey));
  return {
    cert: new X509Certificate(der('sequence', signed, algorithm, signature)).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

/** One DER value, of less than 64 KiB. */
function der(tag: keyof typeof TAG, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const bytes = length < 256 ? [length] : [length >> 8, length & 255];
  return Buffer.concat([Buffer.of(TAG[tag], ...(length < 128 ? [] : [128 + bytes.length]), ...bytes), content]);
}
