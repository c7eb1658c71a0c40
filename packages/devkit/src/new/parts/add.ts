import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRecord } from '@ballast/framework';
import * as builtIn from '@ballast/framework/kinds';
import { type Project, readProject } from './project.ts';
import type { SourceFile } from './source-file.ts';
import { controllerSource, resourceSource, type Subject, webhookSource } from './sources.ts';
import { listsResources, specifierOf, withImport, withListed } from './wiring.ts';

/** What can be added to an operator. */
export const PARTS = ['resource', 'controller', 'webhook'] as const;
export type Part = (typeof PARTS)[number];

/** The flags of `ballast new PART KIND`. */
export interface PartOptions {
  group?: string;
  apiVersion?: string;
  clusterScoped?: boolean;
  mutating?: boolean;
}

/** New files by path, and the operator's file as it should be. */
interface Addition {
  files: Record<string, string>;
  operator: SourceFile;
}

const LABEL = '[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?';

/** Adds a part to the operator in `folder`, and returns the paths that it wrote. A refusal writes nothing. */
export function addPart(folder: string, part: Part, kind: string, options: PartOptions = {}): string[] {
  if (!/^[A-Z][A-Za-z0-9]{0,58}$/.test(kind)) {
    throw new Error(`${JSON.stringify(kind)} cannot name a kind. Use up to 59 letters and digits, as in WebSite.`);
  }
  const add = { resource: addResource, controller: addController, webhook: addWebhook }[part];
  const { files, operator } = add(readProject(folder), kind, options);
  const taken = Object.keys(files).find((path) => existsSync(join(folder, path)));
  if (taken) throw new Error(`${taken} exists already. Edit it, or move it away and try again.`);
  for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text, { flag: 'wx' });
  writeFileSync(join(folder, operator.path), operator.text);
  return [...Object.keys(files), operator.path];
}

function addResource(project: Project, kind: string, options: PartOptions): Addition {
  const { group = project.group, apiVersion: version = 'v1', clusterScoped: isClusterScoped = false } = options;
  checkApi(group, version);
  const known = project.kinds.find(({ name }) => name.toLowerCase() === kind.toLowerCase());
  if (known) throw new Error(`${known.path} defines ${known.name} already. Choose another name.`);
  const [path, sample] = [pathOf(kind), nameOf(kind, 'Sample')];
  const module = specifierOf(path, project.operator.path);
  const subject = { name: kind, module: specifierOf(path, path), isOurs: true };
  const controller = withController(project.operator, subject, true);
  let operator = withListed(withImport(controller.operator, sample, module), 'examples', sample);
  if (listsResources(operator)) operator = withListed(withImport(operator, kind, module), 'resources', kind);
  return {
    files: { [path]: resourceSource({ kind, group, version, isClusterScoped, sample }), ...controller.files },
    operator,
  };
}

function addController(project: Project, kind: string): Addition {
  const other = project.controllers.get(kind);
  if (other) throw new Error(`${other} has a controller for ${kind} already. Edit that one.`);
  return withController(project.operator, subjectOf(project, kind), false);
}

function withController(operator: SourceFile, subject: Subject, reportsReady: boolean): Addition {
  const name = nameOf(subject.name, 'Controller');
  const path = pathOf(name);
  return {
    files: { [path]: controllerSource(name, subject, reportsReady) },
    operator: withListed(withImport(operator, name, specifierOf(path, operator.path)), 'controllers', name),
  };
}

function addWebhook(project: Project, kind: string, { mutating = false }: PartOptions): Addition {
  const name = nameOf(kind, mutating ? 'Mutator' : 'Validator');
  const path = pathOf(name);
  const { operator, group } = project;
  const type = mutating ? 'mutators' : 'validators';
  const other = project[type].get(kind);
  if (other) throw new Error(`${other} has such a webhook for ${kind} already. Edit that one.`);
  return {
    files: { [path]: webhookSource(name, subjectOf(project, kind), group, mutating) },
    operator: withListed(withImport(operator, name, specifierOf(path, operator.path)), 'webhooks', name),
  };
}

function subjectOf({ kinds, operator }: Project, name: string): Subject {
  const declared = kinds.find((kind) => kind.name === name);
  // The new file would import the operator's, which imports it, and the kind would be read before it is defined.
  if (declared?.path === operator.path)
    throw new Error(`Move ${name} out of ${operator.path} first, to a file of its own.`);
  if (declared) return { name, module: specifierOf(declared.path, pathOf(name)), isOurs: declared.isResource };
  if (Object.entries(builtIn).some(([one, kind]) => one === name && isRecord(kind) && 'plural' in kind)) {
    return { name, module: '@ballast/framework/kinds', isOurs: false };
  }
  throw new Error(
    `No file in src exports the kind ${name}, and Kubernetes has none of that name. ` +
      `Define it with \`ballast new resource ${name}\`, or bring in someone else's with \`ballast import\`.`,
  );
}

function checkApi(group: string, version: string): void {
  if (group.length > 190 || !new RegExp(`^${LABEL}(\\.${LABEL})+$`).test(group)) {
    throw new Error(
      `--group ${JSON.stringify(group)} must be a lower-case domain name with a dot, as in web.example.com.`,
    );
  }
  if (/(^|\.)(k8s|kubernetes)\.io$/.test(group))
    throw new Error(`--group ${group} is Kubernetes' own. Use a domain of yours.`);
  if (!/^v[1-9]\d{0,8}((alpha|beta)[1-9]\d{0,8})?$/.test(version)) {
    throw new Error(`--api-version ${JSON.stringify(version)} must be like v1, v1beta1 or v2alpha1.`);
  }
}

/** `HTTPRoute` gives `HTTP` and `Route`. */
const wordsOf = (name: string): string[] => name.split(/(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/);
const pathOf = (name: string): string => `src/${wordsOf(name).join('-').toLowerCase()}.ts`;

function nameOf(kind: string, suffix: string): string {
  const [first = '', ...rest] = wordsOf(kind);
  return [first.toLowerCase(), ...rest, suffix].join('');
}
