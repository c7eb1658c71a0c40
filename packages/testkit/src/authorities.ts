import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '@ballast/cluster';
import type { Certificate } from '@ballast/framework/pki';

/** Runs openssl in a folder of these files. Returns what it printed, as `output`, and the files as it left them. */
export async function openssl(files: Record<string, string>, ...args: string[]): Promise<Record<string, string>> {
  const folder = mkdtempSync(join(tmpdir(), 'openssl-'));
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    const output = await run(['openssl', ...args], { cwd: folder });
    const after = Object.keys(files).map((name): [string, string] => [name, readFileSync(join(folder, name), 'utf8')]);
    return { output, ...Object.fromEntries(after) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

interface ForeignAuthorityOptions {
  /** Makes it an intermediate. */
  parent?: Certificate;
  /** openssl's `string_mask`, which chooses the string types of its name. Default: `utf8only`. */
  mask?: string;
  /** Its Subject Key Identifier, in hex. Default: a hash of its key. */
  keyId?: string;
}

/** A CA as a user brings it, made by openssl. `subject` is written as in `/O=Example/CN=ca`. */
export async function foreignAuthority(
  subject: string,
  { parent, mask = 'utf8only', keyId = 'hash' }: ForeignAuthorityOptions = {},
): Promise<Certificate> {
  const config = [
    ...['[req]', 'distinguished_name=name', 'x509_extensions=ca', `string_mask=${mask}`, '[name]'],
    ...['[ca]', 'basicConstraints=critical,CA:true', 'keyUsage=critical,keyCertSign', `subjectKeyIdentifier=${keyId}`],
    ...(parent ? ['authorityKeyIdentifier=keyid'] : []),
  ].join('\n');
  const { cert = '', key = '' } = await openssl(
    { config, cert: '', key: '', parent: parent ? parent.cert + parent.key : '' },
    ...'req -x509 -config config -utf8 -multivalue-rdn -newkey rsa:2048 -nodes -keyout key -out cert'.split(' '),
    ...['-subj', subject, ...(parent ? ['-CA', 'parent', '-CAkey', 'parent'] : [])],
  );
  return { cert, key };
}
