// The operand's manifests. Its RBAC is not here, since that is derived from its code.
import { defineAsset } from '@ballast/framework';
import { Deployment, PodDisruptionBudget, Service } from '@ballast/framework/kinds';
import { Route } from '../../api/foreign-kinds.ts';

export const service = defineAsset(
  Service,
  `
apiVersion: v1
kind: Service
metadata:
  name: \${NAME}
  labels: { app: \${NAME} }
spec:
  selector: { app: \${NAME} }
  ports:
    - { name: cli-manager-port, port: \${PORT} }
`,
);

/** Headless, so that each replica is scraped. */
export const metricsService = defineAsset(
  Service,
  `
apiVersion: v1
kind: Service
metadata:
  name: \${NAME}-metrics
  labels: { app: \${NAME} }
spec:
  clusterIP: None
  selector: { app: \${NAME} }
  ports:
    - { name: cli-manager-metrics-port, port: \${METRICS_PORT} }
`,
);

export const deployment = defineAsset(
  Deployment,
  `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: \${NAME}
  labels: { app: \${NAME} }
spec:
  replicas: \${REPLICAS}
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: \${NAME} }
  template:
    metadata:
      labels: { app: \${NAME} }
      annotations:
        kubectl.kubernetes.io/default-container: cli-manager
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: \${NAME}
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: \${NAME} }
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: cli-manager
          image: \${IMAGE}
          command: [cli-manager, start]
          args:
            - -v=\${VERBOSITY}
            - --leader-elect
            - --data-dir=\${DATA_FOLDER}
            - --metrics-bind-address=:\${METRICS_PORT}
            - --metrics-secure
            - --metrics-cert-path=/etc/secrets
          ports:
            - containerPort: \${PORT}
            - containerPort: \${METRICS_PORT}
          readinessProbe:
            httpGet: { path: /readyz, port: 8081 }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: 8081 }
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: { cpu: 20m, memory: 160Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: certs-dir, mountPath: /etc/secrets, readOnly: true }
            - { name: krew-plugins, mountPath: \${DATA_FOLDER} }
            - { name: krew-git, mountPath: /var/run/git }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # Only the metrics need it, so the index does not wait for the service CA.
        - name: certs-dir
          secret: { secretName: \${CERTIFICATE}, optional: true }
        - { name: krew-plugins, emptyDir: {} }
        - { name: krew-git, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
`,
);

/** Keeps one replica serving while nodes are drained. */
export const disruptionBudget = defineAsset(
  PodDisruptionBudget,
  `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: \${NAME}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: \${NAME} }
`,
);

/** It leaves out the host and the certificate, so those that the cluster or a user sets stay. */
export const route = defineAsset(
  Route,
  `
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: \${NAME}
  labels: { app: \${NAME} }
  annotations: { haproxy.router.openshift.io/timeout: 5m }
spec:
  path: \${INDEX_PATH}
  to: { kind: Service, name: \${NAME}, weight: 100 }
  port: { targetPort: cli-manager-port }
  tls: { termination: edge, insecureEdgeTerminationPolicy: \${INSECURE_POLICY} }
  wildcardPolicy: None
`,
);
