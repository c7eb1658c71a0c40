import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../core/values/errors.ts';
import { pause } from '../process/wait.ts';
import { type Certificate, checkPair } from './certificates.ts';

/** Polled, since file events are not reliable on every kind of volume. */
const POLL_MS = 1000;

/** What a source of serving certificates works with. It runs until `signal` aborts. */
export interface CertificateSink {
  log: Logger;
  signal: AbortSignal;
  /** Takes the certificate that should be served now. The same one may be given again. */
  use: (certificate: Certificate) => void;
}

/** The files of a certificate folder. */
export interface CertificateFiles {
  /** Default: `tls.crt`. */
  certName?: string;
  /** Default: `tls.key`. */
  keyName?: string;
}

/** Serves the certificate and key of a folder. While they are missing or do not match, the last good pair stays. */
export async function followFolder(
  folder: string,
  { log, signal, use }: CertificateSink,
  { certName = 'tls.crt', keyName = 'tls.key' }: CertificateFiles = {},
): Promise<void> {
  const read = (file: string): Promise<string> => readFile(join(folder, file), 'utf8');
  let [accepted, reported] = ['', ''];
  while (!signal.aborted) {
    try {
      const [cert, key] = await Promise.all([read(certName), read(keyName)]);
      if (cert + key !== accepted) {
        checkPair({ cert, key });
        use({ cert, key });
      }
      [accepted, reported] = [cert + key, ''];
    } catch (error) {
      const reason = messageOf(error);
      if (reason !== reported)
        log.warn({ folder, reason }, `Waiting for a matching ${certName} and ${keyName}, in PEM`);
      reported = reason;
    }
    await pause(POLL_MS, signal);
  }
}
