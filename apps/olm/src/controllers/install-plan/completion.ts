import type { ReconcileContext } from '@ballast/framework';
import type { InstallPlan } from '@ballast/olm-api';

type Status = ReconcileContext<InstallPlan>['status'];

/** The reason is empty, as in the Go OLM, whose clients compare the whole condition. */
export function reportComplete(status: Status): void {
  status.set({ phase: 'Complete' });
  status.condition({ type: 'Installed', status: true, reason: '' });
}

/** Ends a plan whose versions the cluster has passed. */
export function reportSuperseded(status: Status, installed: string): void {
  status.set({ phase: 'Complete', message: `${installed} is installed, so there was nothing to write.` });
  status.condition({ type: 'Installed', status: true, reason: 'Superseded' });
}
