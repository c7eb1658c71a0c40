// An operator's Helm chart. Its templates are the plain manifests, with an action wherever a value goes.
import { formatJson, grantManifests, type Manifest, type OperatorDefinition, rbacManifests } from '@ballast/framework';
import { Deployment, Namespace } from '@ballast/framework/kinds';
import type { CertificateProvider } from '@ballast/framework/webhook';
import { formatDocuments } from '@ballast/framework/yaml';
import { valuesOf, valuesSchemaOf } from './chart-values.ts';
import { deploymentSpecOf, outlivesOperator, manifestsOf, takesNamespaceList } from './manifests.ts';
import { monitoringOf } from './monitoring.ts';
import { settingsTemplate } from './settings.ts';

/** A placeholder for a Helm template action. Each is piped to `toJson`, so that no value can break out of its field. */
const action = (pipeline: string): string => `HELM_${Buffer.from(pipeline).toString('hex')}`;
const value = (name: string): string => action(`$.Values.${name}`);
const IMAGE = action('printf "%s:%s" $.Values.image.repository (toString $.Values.image.tag)');
const yaml = (objects: readonly object[]): string => formatDocuments(objects).replace(/^---\n/, '');

/** `moreEnv` has the lines that take the place of the list item `MORE_ENV`. */
function template(objects: readonly object[], moreEnv: readonly string[] = []): string {
  return `---\n${yaml(objects)}`
    .replaceAll('{{', '{{ "{{" }}')
    .replace(/^( *)- MORE_ENV$/m, (_, indent: string) => moreEnv.map((line) => indent + line).join('\n'))
    .replace(/HELM_([\da-f]+)/g, (_, hex: string) => `{{ ${Buffer.from(hex, 'hex').toString()} | toJson }}`);
}

/** The chart's files, by path, but for its CRDs. */
export function chartFilesOf(
  given: OperatorDefinition,
  image: string,
  certificates: CertificateProvider,
): Map<string, string> {
  const { program: name, version, description, extraObjects, webhooks, crds } = given;
  // Further objects and webhooks have the namespace written into them.
  const isRelocatable = extraObjects.length === 0 && webhooks.length === 0;
  const { WATCH_NAMESPACE: watched = '', ...rest } = given.env;
  const env = takesNamespaceList(given) ? rest : given.env;
  const definition = { ...given, env, namespace: isRelocatable ? action('$.Release.Namespace') : given.namespace };
  const rbac = rbacManifests(definition);
  const isOther = ({ kind, metadata }: Manifest): boolean =>
    !(kind === Namespace.kind && metadata.name === definition.namespace) &&
    !(kind === Deployment.kind && metadata.name === definition.name) &&
    !rbac.some((one) => one.kind === kind && one.metadata.name === metadata.name);
  const others = manifestsOf(definition, IMAGE, certificates)
    .filter(isOther)
    .map((one) => (outlivesOperator(one, definition) ? withKeepPolicy(one) : one));
  const guard = `{{- if ne .Release.Namespace "${given.namespace}" }}{{ fail "Install ${name} with --namespace ${given.namespace}" }}{{ end }}\n`;
  const values = valuesOf(given, image, watched.split(',').filter(Boolean));
  return new Map([
    ['Chart.yaml', formatDocuments([{ apiVersion: 'v2', name, version, appVersion: version, description }])],
    ['values.yaml', values.map(([key, comment, initial]) => `\n# ${comment}\n${yaml([{ [key]: initial }])}`).join('')],
    ['values.schema.json', `${formatJson(valuesSchemaOf(values), 2)}\n`],
    ['templates/deployment.yaml', (isRelocatable ? '' : guard) + deploymentTemplate(definition, certificates)],
    ['templates/rbac.yaml', takesNamespaceList(definition) ? namespacedRbacTemplate(definition) : template(rbac)],
    [
      'templates/monitoring.yaml',
      `{{ if .Values.monitoring.enabled }}\n${template(monitoringOf(definition))}{{ end }}\n`,
    ],
    ...(others.length > 0 ? [['templates/others.yaml', template(others)] as const] : []),
    ...(crds.length > 0 ? [['templates/NOTES.txt', NOTES] as const] : []),
  ]);
}

const NOTES = `Helm never upgrades or deletes CRDs. Before each upgrade, run:

  helm show crds CHART | kubectl apply --server-side --force-conflicts -f -
`;

/** Otherwise `helm uninstall` would delete the object, and users' workloads with it. */
function withKeepPolicy({ metadata, ...object }: Manifest): Manifest {
  const annotations = { ...metadata.annotations, 'helm.sh/resource-policy': 'keep' };
  return { ...object, metadata: { ...metadata, annotations } };
}

function namespacedRbacTemplate(definition: OperatorDefinition): string {
  const { name, rules } = definition;
  const inEach = grantManifests({ name: `${name}-watched`, namespace: action('.') }, rules.watched, definition);
  return [
    '{{ if .Values.watchNamespaces }}\n',
    template(rbacManifests({ ...definition, rules: { ...rules, watched: [], optional: [] } })),
    `{{ range .Values.watchNamespaces }}\n${template(inEach)}{{ end }}\n`,
    `{{ else }}\n${template(rbacManifests(definition))}{{ end }}\n`,
  ].join('');
}

function deploymentTemplate(definition: OperatorDefinition, certificates: CertificateProvider): string {
  const { name, namespace, watches } = definition;
  const spec = deploymentSpecOf(definition, IMAGE, watches === 'own' ? 'metadata.namespace' : undefined, certificates);
  const { metadata, spec: pod } = spec.template;
  const list = { name: 'WATCH_NAMESPACE', value: action('join "," $.Values.watchNamespaces') };
  const isSetting = (variable: { name: string }): boolean =>
    definition.settings.some(({ env }) => env === variable.name);
  const containers = pod?.containers.map(({ env = [], ...container }) => ({
    ...container,
    imagePullPolicy: value('image.pullPolicy'),
    resources: value('resources'),
    env: [
      ...env.filter((variable) => !isSetting(variable)),
      ...(takesNamespaceList(definition) ? [list] : []),
      'MORE_ENV',
    ],
  }));
  const placement = ['imagePullSecrets', 'nodeSelector', 'tolerations', 'affinity', 'priorityClassName'];
  const deployment = {
    apiVersion: Deployment.apiVersion,
    kind: Deployment.kind,
    metadata: { name, namespace },
    spec: {
      ...spec,
      replicas: value('replicaCount'),
      template: {
        metadata: { ...metadata, annotations: value('podAnnotations') },
        spec: { ...pod, ...Object.fromEntries(placement.map((field) => [field, value(field)])), containers },
      },
    },
  };
  const usersEnv = ['{{- range $.Values.env }}', '- {{ toJson . }}', '{{- end }}'];
  return template([deployment], [...settingsTemplate(definition, IMAGE), ...usersEnv]);
}
