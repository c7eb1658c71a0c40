// Issuing.
export { type CertificateRequest, createAuthority, createKeyPair, issueCertificate } from './pki/issue.ts';

// Checking.
export { checkPair, CLOCK_SKEW_MS, issuersOf, isUsable, renewalTimeOf, splitCertificates } from './pki/certificates.ts';

// Storing in a Secret.
export { type Certificate, dataOf, pairIn } from './pki/certificates.ts';
