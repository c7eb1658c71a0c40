# A catalog for the manual's walkthroughs: widgets 1.0.0, 1.1.0, 1.2.0 and 2.0.0, which need the API of gears.
# The operators' pods only sleep.
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: { name: sample, namespace: olm }
spec: { sourceType: configmap, configMap: sample-catalog, displayName: Sample }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: sample-catalog, namespace: olm }
data:
  packages: |
    - { packageName: widgets, channels: [{ name: stable, currentCSV: widgets.v2.0.0 }] }
    - { packageName: gears, channels: [{ name: stable, currentCSV: gears.v1.0.0 }] }
  customResourceDefinitions: |
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: { name: widgets.example.com }
      spec:
        group: example.com
        scope: Namespaced
        names: { kind: Widget, plural: widgets }
        versions: &versions
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties: { spec: { type: object, properties: { size: { type: integer } } } }
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: { name: gears.example.com }
      spec: { group: example.com, scope: Namespaced, names: { kind: Gear, plural: gears }, versions: *versions }
  clusterServiceVersions: |
    - &csv
      apiVersion: operators.coreos.com/v1alpha1
      kind: ClusterServiceVersion
      metadata: { name: gears.v1.0.0 }
      spec:
        displayName: Gears
        version: 1.0.0
        installModes: &modes [{ type: OwnNamespace, supported: true }, { type: AllNamespaces, supported: true }]
        customresourcedefinitions:
          owned: &gear [{ name: gears.example.com, version: v1, kind: Gear }]
        install:
          strategy: deployment
          spec:
            deployments:
              - name: gears
                spec:
                  selector: { matchLabels: { app: gears } }
                  template:
                    metadata: { labels: { app: gears } }
                    spec: &pod
                      terminationGracePeriodSeconds: 1
                      securityContext: { runAsNonRoot: true, runAsUser: 1001, seccompProfile: { type: RuntimeDefault } }
                      containers:
                        - name: manager
                          image: docker.io/library/node:24-slim
                          command: [sleep, infinity]
                          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
    - <<: *csv
      metadata: { name: widgets.v1.0.0 }
      spec: &widgets
        displayName: Widgets
        version: 1.0.0
        installModes: *modes
        customresourcedefinitions:
          owned: [{ name: widgets.example.com, version: v1, kind: Widget }]
          required: *gear
        install:
          strategy: deployment
          spec:
            deployments:
              - name: widgets
                spec:
                  selector: { matchLabels: { app: widgets } }
                  template: { metadata: { labels: { app: widgets } }, spec: *pod }
    - <<: *csv
      metadata: { name: widgets.v1.1.0 }
      spec: { <<: *widgets, version: 1.1.0, replaces: widgets.v1.0.0 }
    - <<: *csv
      metadata: { name: widgets.v1.2.0 }
      spec: { <<: *widgets, version: 1.2.0, replaces: widgets.v1.1.0 }
    - <<: *csv
      metadata: { name: widgets.v2.0.0 }
      spec: { <<: *widgets, version: 2.0.0, replaces: widgets.v1.2.0 }
