// Warnings about a Plugin that krew can install, but that may not work or upgrade as its users expect.
import type { Platform } from '@ballast/oci';
import type { Publication } from '../../api/plugin.ts';

/** One part of a Plugin's `Warning` condition. */
export interface Warning {
  reason: string;
  message: string;
}

const ELF_MACHINES = new Map([
  [3, '386'],
  [21, 'ppc64le'],
  [22, 's390x'],
  [40, 'arm'],
  [62, 'amd64'],
  [183, 'arm64'],
  [243, 'riscv64'],
]);

/** The warnings that were recorded when this was built. */
export function warningsOf({ warning, archives }: Publication): Warning[] {
  const mismatches = archives.flatMap(({ warning: message }) =>
    message ? { reason: 'PlatformMismatch', message } : [],
  );
  return warning ? [{ reason: 'VersionNotRaised', message: warning }, ...mismatches] : mismatches;
}

/** `head` is the start of the file that kubectl runs. Files may be cross-built, so its ELF header outranks the image. */
export function platformWarning(platform: string, image: Platform, head: Buffer): string | undefined {
  const [os, architecture] = platform.split('/');
  if (head.length >= 20 && head.toString('latin1', 0, 4) === '\x7fELF') {
    const machine =
      ELF_MACHINES.get(head[5] === 2 ? head.readUInt16BE(18) : head.readUInt16LE(18)) ?? 'another processor';
    return os === 'linux' && machine === architecture
      ? undefined
      : `The file for ${platform} is a Linux program for ${machine}.`;
  }
  if (os !== 'linux' || image.architecture === architecture || head.toString('latin1', 0, 2) === '#!') return undefined;
  return `The file for ${platform} comes from an image for ${image.os}/${image.architecture}.`;
}

/** krew upgrades only to a greater version. */
export function upgradeWarning(old: Publication | undefined, next: Publication): string | undefined {
  if (!old) return undefined;
  const [from, to] = [old.spec.version, next.spec.version];
  const order = compareVersions(to, from);
  if (order > 0) return undefined;
  if (order < 0) return `${to} is below ${from}, so krew will not move those who have ${from}. Raise spec.version.`;
  const hasChanged = next.archives.some(({ platform, sha256 }) =>
    old.archives.some((archive) => archive.platform === platform && archive.sha256 !== sha256),
  );
  return hasChanged
    ? `The files of ${to} have changed, and krew will not upgrade those who have it. Raise spec.version.`
    : old.warning;
}

/** By the precedence of Semantic Versioning. Both are valid. */
export function compareVersions(a: string, b: string): number {
  const partsOf = (version: string): string[] => (version.slice(1).split('+')[0] ?? '').replace('-', '.').split('.');
  const [left, right] = [partsOf(a), partsOf(b)];
  const index = left.findIndex((part, place) => part !== right[place]);
  const [x, y] = [left[index], right[index]];
  if (x === undefined || y === undefined) {
    // A release is above its pre-releases, and among those the longer is above.
    return Math.sign(left.length - right.length) * (Math.min(left.length, right.length) === 3 ? -1 : 1) || 0;
  }
  const [isNumber, isOtherNumber] = [/^\d+$/.test(x), /^\d+$/.test(y)];
  if (isNumber !== isOtherNumber) return isNumber ? -1 : 1;
  return (isNumber ? BigInt(x) < BigInt(y) : x < y) ? -1 : 1;
}
