import { expect, test } from 'vitest';
import { grantsFor } from './rbac.ts';

const get = (resource, name) => ({
  apiGroups: [''],
  resources: [resource],
  verbs: ['get'],
  resourceNames: name && [name],
});

test.each([
  [undefined, undefined, {}],
  [{ secretNamespaces: ['tools', 'tools', 'home'] }, undefined, { tools: [get('secrets')] }],
  [{ pullSecrets: ['local', 'home/local', 'team/login'] }, undefined, { team: [get('secrets', 'login')] }],
  [undefined, 'cas', { 'openshift-config': [get('configmaps', 'cas')] }],
])('registries %j and the CA ConfigMap %s grant %j', (registries, caConfigMap, expected) => {
  expect(Object.fromEntries(grantsFor({ registries }, 'home', caConfigMap))).toEqual(expected);
});
