import { expect, test } from 'vitest';
import { checkPair } from './certificates.ts';
import { createSelfSigned } from './self-signed.ts';

test('OpenSSL reads a self-signed certificate, whose signature and key are its own', async () => {
  const parsed = checkPair(await createSelfSigned());
  expect(parsed.verify(parsed.publicKey)).toBe(true);
  expect([parsed.validFromDate.getUTCFullYear(), parsed.validToDate.getUTCFullYear()]).toEqual([1970, 9999]);
});
