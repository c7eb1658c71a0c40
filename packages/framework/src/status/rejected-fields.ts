// The API server refuses a whole status for one bad field. These find that field, so that the rest can be stored.
import { causesOf } from '../client/api-error.ts';
import { conditionsOf } from '../core/api/conditions.ts';

type Fields = Record<string, unknown>;

/** A field of the status, or one of its conditions. */
export interface StatusField {
  field: string;
  condition?: string;
}

/** The parts of a status that the server has refused it for. */
export function rejectedFields(error: unknown, sent: Fields): StatusField[] {
  return causesOf(error).flatMap((cause) => {
    const [, prefix, field, index] = /^(status\.)?([^.[]+)(?:\[(\d+)\])?/.exec(cause.field) ?? [];
    // Kubernetes 1.29 leaves out the prefix for a field that fails its schema.
    if (!field || !(prefix ?? Object.hasOwn(sent, field))) return [];
    const condition = field === 'conditions' ? conditionsOf(sent)[Number(index)]?.type : undefined;
    return [{ field, condition }];
  });
}

/** A status with one part put back as it is stored. */
export function withStoredField(status: Fields, stored: Fields, { field, condition }: StatusField): Fields {
  if (condition === undefined) return { ...status, [field]: stored[field] };
  const old = conditionsOf(stored).filter(({ type }) => type === condition);
  return { ...status, conditions: conditionsOf(status).flatMap((one) => (one.type === condition ? old : [one])) };
}
