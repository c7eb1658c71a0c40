// Makes a kind from one of client-node's models, for `built-in-kinds.ts`.
import { defineKind, type Kind } from './kind.ts';
import type { Draft, KubeObject, NamespacedObject } from './object.ts';
import type { Wire } from './wire.ts';

type Body<Model> = Omit<Wire<Model>, 'apiVersion' | 'kind' | 'metadata'>;
type BuiltIn<Model, Base extends KubeObject> = Kind<Body<Model> & Base, Omit<Body<Model>, 'status'> & Draft>;
export type Namespaced<Model> = BuiltIn<Model, NamespacedObject>;
export type ClusterScoped<Model> = BuiltIn<Model, KubeObject>;
type Names = [group: string, version: string, kind: string, plural: string];

export function namespaced<Model>(...[group, version, kind, plural]: Names): Namespaced<Model> {
  return defineKind({ group, version, kind, plural });
}

export function clusterScoped<Model>(...[group, version, kind, plural]: Names): ClusterScoped<Model> {
  return defineKind({ group, version, kind, plural, namespaced: false });
}
