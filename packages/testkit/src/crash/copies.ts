// Finds a random value again in another field. Texts hold bytes, as `latin1`.
import { createHash } from 'node:crypto';

/** Shorter values match by chance. */
export const MIN_RANDOM_LENGTH = 8;

const HASHES = ['md5', 'sha1', 'sha256', 'sha512'];

/** The ways in which a copy may hold a value. */
export function formsOf(value: string): string[] {
  const bytes = Buffer.from(value, 'latin1');
  const encoded = [bytes, ...HASHES.map((hash) => createHash(hash).update(bytes).digest())].flatMap((one) =>
    (['hex', 'base64', 'base64url'] as const).map((encoding) => one.toString(encoding)),
  );
  return [value, JSON.stringify(value).slice(1, -1), ...encoded];
}

/** A text, and what it says once its URL escapes or its base64 are decoded. */
export function readingsOf(text: string): string[] {
  return [
    ...new Set([
      text,
      text.replace(/%([\da-f]{2})/gi, (_, hex: string) => Buffer.from(hex, 'hex').toString('latin1')),
      text.replace(/[\w+/-]{11,}/g, (word) => Buffer.from(word, 'base64').toString('latin1')),
    ]),
  ];
}

export const isCopy = (readings: readonly string[], forms: readonly string[]): boolean =>
  readings.some((reading) => forms.some((form) => reading.includes(form)));

/** Whether `after` has lost most of what was random in `before`, which is what another run's value lacks. */
export function losesRandomPart(before: string, after: string, otherRun: string): boolean {
  const [fixed, left] = [piecesOf(otherRun), piecesOf(after)];
  const random = piecesOf(before).difference(fixed);
  return random.intersection(left).size < random.size / 2;
}

function piecesOf(text: string): Set<string> {
  const length = text.length - MIN_RANDOM_LENGTH + 1;
  return new Set(Array.from({ length }, (_, start) => text.slice(start, start + MIN_RANDOM_LENGTH)));
}
