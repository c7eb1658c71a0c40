import { isSameKind } from '../core/api/kind.ts';
import type { Controller } from './controller.ts';

/** The options of a controller that name finalizers. */
interface FinalizerOptions {
  finalizer?: { name: string };
  retiredFinalizers?: readonly string[];
}

const KUBERNETES_OWN = /^(orphan|foregroundDeletion|kubernetes)$|^([a-z]+\.)?(kubernetes|k8s)\.io\//;

/** Every name that a controller takes for its own finalizer. It never touches another. */
export function finalizerNamesOf({ finalizer, retiredFinalizers = [] }: FinalizerOptions): readonly string[] {
  return finalizer ? [finalizer.name, ...retiredFinalizers] : retiredFinalizers;
}

/** Throws for a name that a controller cannot retire. */
export function checkRetired(controller: string, { finalizer, retiredFinalizers = [] }: FinalizerOptions): void {
  for (const name of retiredFinalizers) {
    const problem =
      (name === finalizer?.name && 'its current finalizer') || (KUBERNETES_OWN.test(name) && "Kubernetes' own");
    if (problem) throw new Error(`Controller ${controller}: ${name} is ${problem}. Take it out of retiredFinalizers.`);
  }
}

/** Throws if one controller retires what another still adds. They would fight, and the other's clean-up be skipped. */
export function checkNoneInUse(controllers: readonly Controller[]): void {
  for (const { name, kind, retiredFinalizers } of controllers) {
    const user = controllers.find(
      (one) => isSameKind(one.kind, kind) && retiredFinalizers.includes(one.finalizerName ?? ''),
    );
    if (!user) continue;
    const problem = `${String(user.finalizerName)} is the finalizer of controller ${user.name}`;
    throw new Error(`Controller ${name}: ${problem}. Take it out of retiredFinalizers.`);
  }
}
