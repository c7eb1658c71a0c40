import type { ReconcileContext } from '@ballast/framework';
import type { CliManager } from '../../api/cli-manager.ts';
import { isOwnedByGoOperator } from '../../decisions/operand/ownership.ts';

export type Context = ReconcileContext<CliManager>;

/** Adopts the Go operator's object of the same name, and removes the fields that only its field manager set. */
export const TAKE_OVER = { adopt: isOwnedByGoOperator, takeOverFrom: ['cli-manager-operator'], recreate: true };
