/** The options of a controller that name finalizers. */
export interface FinalizerOptions {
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
