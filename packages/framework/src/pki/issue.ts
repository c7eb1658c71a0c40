// node:crypto makes keys and signatures, off the main thread. node-forge only assembles certificates.
import { generateKeyPair, randomBytes, sign as signBytes, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import forge from 'node-forge';
import { DAY_MS } from '../core/values/time.ts';
import { type Certificate, CLOCK_SKEW_MS } from './certificates.ts';

/** Who a certificate is for. */
export interface CertificateRequest {
  commonName: string;
  /** Kubernetes reads these as a client's groups. */
  organizations?: string[];
  /** Written after the common name in an RFC 2253 name: `CN=node,OU=unit`. */
  unit?: string;
  /** The DNS names and IP addresses that it may serve. */
  hosts?: string[];
  /** Default: 365. */
  days?: number;
}

const { asn1, pki } = forge;
type Asn1 = forge.asn1.Asn1;

const SHA256_WITH_RSA = '1.2.840.113549.1.1.11';
const [ORGANIZATION, UNIT, COMMON_NAME] = ['2.5.4.10', '2.5.4.11', '2.5.4.3'];
const SUBJECT_KEY_IDENTIFIER = '2.5.29.14';
/** Places in the signed part of a certificate, counted after its version. */
const [ISSUER, SUBJECT] = [2, 4];

/** Makes an RSA-2048 key pair in PEM. */
export function createKeyPair(): Promise<{ publicKey: string; privateKey: string }> {
  return promisify(generateKeyPair)('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
}

/** Makes a self-signed RSA-2048 certificate authority, by default for 365 days. */
export function createAuthority(request: CertificateRequest): Promise<Certificate> {
  return sign(request, undefined, [
    { name: 'basicConstraints', cA: true, critical: true },
    { name: 'keyUsage', keyCertSign: true, cRLSign: true, critical: true },
  ]);
}

/** Issues a certificate for use as a client and as a server. The authority's key must be RSA. */
export function issueCertificate(authority: Certificate, request: CertificateRequest): Promise<Certificate> {
  const altNames = (request.hosts ?? []).map((host) => (isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }));
  return sign(request, authority, [
    { name: 'basicConstraints', cA: false },
    { name: 'keyUsage', digitalSignature: true, keyEncipherment: true, critical: true },
    { name: 'extKeyUsage', serverAuth: true, clientAuth: true },
    ...(altNames.length > 0 ? [{ name: 'subjectAltName', altNames }] : []),
  ]);
}

async function sign(
  request: CertificateRequest,
  authority: Certificate | undefined,
  extensions: object[],
): Promise<Certificate> {
  const { publicKey, privateKey } = await createKeyPair();
  const issuer = authority && readIssuer(authority.cert);
  const certificate = pki.createCertificate();
  certificate.publicKey = pki.publicKeyFromPem(publicKey);
  // The first byte keeps the number positive and minimally encoded.
  certificate.serialNumber = `01${randomBytes(15).toString('hex')}`;
  certificate.validity.notBefore = new Date(Date.now() - CLOCK_SKEW_MS);
  certificate.validity.notAfter = new Date(Date.now() + (request.days ?? 365) * DAY_MS);
  certificate.setExtensions([
    ...extensions,
    { name: 'subjectKeyIdentifier' },
    ...(issuer?.keyId ? [{ name: 'authorityKeyIdentifier', keyIdentifier: issuer.keyId }] : []),
  ]);
  certificate.signatureOid = certificate.siginfo.algorithmOid = SHA256_WITH_RSA;
  certificate.signature = '';
  const signed = partsOf(pki.certificateToAsn1(certificate))[0];
  if (!signed) throw new Error('node-forge did not assemble a certificate');
  // Verifiers compare names byte for byte, and node-forge changes a name that it reads and writes again.
  partsOf(signed)[1 + ISSUER] = issuer?.name ?? nameOf(request);
  partsOf(signed)[1 + SUBJECT] = nameOf(request);
  const bytes = Buffer.from(asn1.toDer(signed).getBytes(), 'binary');
  certificate.tbsCertificate = signed;
  certificate.signature = (await promisify(signBytes)('sha256', bytes, authority?.key ?? privateKey)).toString(
    'binary',
  );
  return { cert: pki.certificateToPem(certificate).replaceAll('\r', ''), key: privateKey };
}

function nameOf({ commonName, organizations = [], unit }: CertificateRequest): Asn1 {
  return nodeOf(asn1.Type.SEQUENCE, [
    ...organizations.map((name) => namePart(ORGANIZATION, name)),
    ...(unit ? [namePart(UNIT, unit)] : []),
    namePart(COMMON_NAME, commonName),
  ]);
}

function namePart(oid: string, text: string): Asn1 {
  const { OID, PRINTABLESTRING, SEQUENCE, SET, UTF8 } = asn1.Type;
  // Go refuses a PrintableString with any other character, such as `_` or `@`.
  const type = /^[A-Za-z\d '()+,./:=?-]*$/.test(text) ? PRINTABLESTRING : UTF8;
  const pair = [nodeOf(OID, asn1.oidToDer(oid).getBytes()), nodeOf(type, Buffer.from(text).toString('binary'))];
  return nodeOf(SET, [nodeOf(SEQUENCE, pair)]);
}

function nodeOf(type: forge.asn1.Type, value: string | Asn1[]): Asn1 {
  return asn1.create(asn1.Class.UNIVERSAL, type, typeof value !== 'string', value);
}

/**
 * An authority's name as it is encoded, and the identifier of its key if it states one. Strict verifiers require a leaf
 * to repeat both. A stored leaf that lacks the identifier stays until its usual renewal.
 */
function readIssuer(cert: string): { name: Asn1; keyId: string | undefined } {
  const fields = partsOf(partsOf(asn1.fromDer(new X509Certificate(cert).raw.toString('binary')))[0]);
  const name = fields.filter(({ tagClass }) => tagClass === asn1.Class.UNIVERSAL)[SUBJECT];
  if (!name) throw new Error('the authority has no subject');
  const extensions = partsOf(partsOf(fields.at(-1))[0]).map(partsOf);
  const wanted = asn1.oidToDer(SUBJECT_KEY_IDENTIFIER).getBytes();
  const encoded = extensions.find(([id]) => id?.value === wanted)?.at(-1)?.value;
  const keyId = typeof encoded === 'string' ? asn1.fromDer(encoded).value : undefined;
  return { name, keyId: typeof keyId === 'string' ? keyId : undefined };
}

function partsOf(node: Asn1 | undefined): Asn1[] {
  return typeof node?.value === 'object' ? node.value : [];
}
