import { z } from '@ballast/framework';

/** What every OLM resource has in common. */
export const OLM = { group: 'operators.coreos.com', version: 'v1alpha1', categories: ['olm'] };

/** Stored objects may hold any value in Kubernetes' types. Pruning a null could change pods, or widen a selector. */
export const AS_STORED = { wasOpaque: true };

export const text = z.string().optional();
export const texts = z.array(z.string()).optional();

export const objectReference = z.object({
  apiVersion: text,
  kind: text,
  name: text,
  namespace: text,
  uid: text,
  resourceVersion: text,
  fieldPath: text,
});

export const icon = z.object({ base64data: z.string(), mediatype: z.string() });

/** OLM's older form of condition: it has more timestamps than `metav1.Condition`, and its list is atomic. */
export const olmCondition = z.object({
  type: z.string(),
  status: text,
  reason: text,
  message: text,
  observedGeneration: z.int().optional(),
  lastTransitionTime: text,
  lastUpdateTime: text,
  lastHeartbeatTime: text,
});

export const olmConditions = z.array(olmCondition).optional();
