import type { ReconcileContext } from '@ballast/framework';
import type { InstallPlan } from '@ballast/olm-api';

type Status = ReconcileContext<InstallPlan>['status'];

/** The reason is empty, as in the Go OLM, whose clients compare the whole condition. */
export function reportComplete(status: Status): void {
  status.set({ phase: 'Complete' });
  status.condition({ type: 'Installed', status: true, reason: '' });
}

/** Ends a plan whose CSVs are signed. If OLM died just after the signature, its steps still lack their outcomes. */
export function reportAlreadyWritten(status: Status, plan: InstallPlan): void {
  const steps = plan.status?.plan?.map((step) => (step.status === 'Unknown' ? { ...step, status: 'Present' } : step));
  status.set({ plan: steps });
  reportComplete(status);
}

/** Ends a plan whose versions the cluster has passed. */
export function reportSuperseded(status: Status, installed: string): void {
  status.set({ phase: 'Complete', message: `${installed} is installed, so there was nothing to write.` });
  status.condition({ type: 'Installed', status: true, reason: 'Superseded' });
}
