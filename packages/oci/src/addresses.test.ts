import { expect, test } from 'vitest';
import { allowsPlainHttp, isTlsRefusal, isLinkLocal } from './addresses.ts';

test.each([
  ['169.254.0.1', true],
  ['169.254.255.255', true],
  ['::ffff:169.254.0.1', true],
  ['::ffff:a9fe:1', true],
  ['fe80::1', true],
  ['febf::1', true],
  ['fd00:ec2::254', true],
  ['169.255.0.1', false],
  ['127.0.0.1', false],
  ['::1', false],
  ['localhost', false],
])('isLinkLocal(%s) is %s', (address, expected) => {
  expect(isLinkLocal(address)).toBe(expected);
});

test.each([
  ['localhost', true],
  ['registry.localhost', true],
  ['registry.svc.cluster.local', true],
  ['127.8.0.1', true],
  ['::1', true],
  ['10.0.0.1', true],
  ['172.31.255.255', true],
  ['192.168.0.1', true],
  ['172.32.0.1', false],
  ['169.254.0.1', false],
  ['notlocalhost', false],
  ['localhost.example', false],
  ['10.0.0.1.example', false],
])('allowsPlainHttp(%s) is %s', (host, expected) => {
  expect(allowsPlainHttp(host)).toBe(expected);
});

test.each([
  ['DEPTH_ZERO_SELF_SIGNED_CERT', true],
  ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', true],
  ['CERT_HAS_EXPIRED', true],
  ['ERR_TLS_CERT_ALTNAME_INVALID', true],
  ['ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED', true],
  ['PATH_LENGTH_EXCEEDED', true],
  // Node has no code of its own for a violated name constraint, or a weak signature.
  ['UNSPECIFIED', true],
  ['EPROTO', false],
  ['ERR_SSL_WRONG_VERSION_NUMBER', false],
  ['ECONNREFUSED', false],
  [undefined, false],
])('isTlsRefusal(%s) is %s', (code, expected) => {
  expect(isTlsRefusal(Object.assign(new Error(), { code }))).toBe(expected);
});
