// Names and labels that must come out as the original's do, since its objects and users' roles carry them.
import { createHash } from 'node:crypto';
import type { KubeObject } from '@ballast/framework';

const BASE_62 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const OPERATOR_PREFIX = 'operators.coreos.com/';

/** The field managers of the original's two processes. */
export const ORIGINAL_MANAGERS = ['olm', 'catalog'];

/** Whether an entry of `managedFields` is from this OLM or the original. Our updates have the name of one of those. */
export function isOlmManager(manager: unknown): boolean {
  return ORIGINAL_MANAGERS.includes(String(manager));
}

/** SHA-224 in base 62. */
export function hash62(text: string): string {
  let digits = '';
  for (let rest = BigInt(`0x${createHash('sha224').update(text).digest('hex')}`); rest > 0n; rest /= 62n) {
    digits = BASE_62.charAt(Number(rest % 62n)) + digits;
  }
  return digits;
}

/** 64-bit FNV-1a in hex. */
export function fnv(text: string): string {
  const step = (hash: bigint, byte: number): bigint => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return Buffer.from(text).reduce(step, 0xcbf29ce484222325n).toString(16);
}

/** The label that gathers one API's role of a level into the roles of the groups that provide it. */
export function aggregationLabel(api: string, level: string): string {
  return `olm.opgroup.permissions/aggregate-to-${fnv(api)}-${level}`;
}

export function operatorName(packageName: string, namespace: string): string {
  return `${packageName}.${namespace}`;
}

/** The label on every part of an Operator. */
export function componentLabel(operator: string): string {
  return OPERATOR_PREFIX + operator.slice(0, 63).replace(/[._-]+$/, '');
}

/** Whether an object is a part of this package's Operator in any namespace. */
export function isComponentOf(packageName: string, object: KubeObject): boolean {
  return componentLabelsOf(object).some((label) => label.startsWith(`${OPERATOR_PREFIX}${packageName}.`));
}

export function componentLabelsOf({ metadata }: KubeObject): string[] {
  return Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith(OPERATOR_PREFIX));
}
