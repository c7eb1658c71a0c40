// What one bundle of a plan changes: rights, CRDs and other objects. They come from the code that installs them.
import { hasStatus, isList, isOfKind, isRecord, type Manifest, messageOf, parseWith } from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import { ClusterServiceVersion, type InstallPlan } from '@ballast/olm-api';
import { installedObjects } from '../bundle/installed-objects.ts';
import { withOlderFields, withStoredFields } from '../bundle/kept-crd.ts';
import { normalised } from '../bundle/normalise.ts';
import { specRefusal } from '../bundle/validate-csv.ts';
import { fetchBundle } from '../catalog/sources/fetch-bundle.ts';
import { isOnlyOf } from '../model/crd-marks.ts';
import { installModeRefusal, type Membership } from '../model/membership.ts';
import type { PlanTarget } from '../model/plan-target.ts';
import { rollbackNoteOf } from '../model/rollback.ts';
import type { BundlePreview, CrdChange } from './contract.ts';
import { crdChange } from './crd-changes.ts';
import { compareGrants, grantsOf } from './permissions.ts';
import { type ViewContext, withoutPods } from './view-context.ts';

interface Content {
  csv: ClusterServiceVersion;
  others: Manifest[];
}

const SHOWN_ELSEWHERE = /^((Cluster)?Role(Binding)?|CustomResourceDefinition)$/;

/** Is given bundles in the order of their installation, so that each is compared with what is there by then. */
export class BundleInspector {
  /** The first reason for which a plan would refuse one of the CSVs. */
  refusal: string | undefined;
  readonly #membership: Membership;
  readonly #namespace: string;
  readonly #context: ViewContext;
  readonly #plan: InstallPlan | undefined;
  readonly #inspected = new Map<string, Content>();
  readonly #crds = new Map<string, Manifest>();

  constructor(membership: Membership, context: ViewContext, plan?: InstallPlan) {
    this.#membership = membership;
    this.#namespace = membership.group.metadata.namespace;
    this.#context = context;
    this.#plan = plan;
  }

  async inspect(target: PlanTarget, why = ''): Promise<BundlePreview> {
    const { csv: name, packageName, replaces } = target;
    const goesBack = target.rollback && true;
    const head = { name, packageName, replaces, goesBack, why: rollbackNoteOf(target) ?? why };
    try {
      const [next, old] = [await this.#read(target, name), await this.#replacedBy(target)];
      this.#inspected.set(name, next);
      this.refusal ??= (installModeRefusal(next.csv, this.#membership) ?? specRefusal(next.csv))?.message;
      const [before = [], after = []] = [old, next].map(
        (content) => content && installedObjects(content, this.#membership, this.#context.cache),
      );
      const crds = next.others.filter(({ kind }) => kind === CustomResourceDefinition.kind);
      return {
        ...head,
        rights: compareGrants(grantsOf(before, this.#namespace), grantsOf(after, this.#namespace)),
        crds: await Promise.all(crds.map((crd) => this.#changeOf(crd, goesBack))),
        objects: after
          .filter(({ kind }) => !SHOWN_ELSEWHERE.test(kind))
          .map(({ kind, metadata }) => ({
            kind,
            name: metadata.name,
            isNew: !before.some((one) => one.kind === kind && one.metadata.name === metadata.name),
          })),
      };
    } catch (error) {
      return { ...head, unreadable: messageOf(error), rights: [], crds: [], objects: [] };
    }
  }

  async #read({ catalog, packageName }: PlanTarget, name: string): Promise<Content> {
    const [namespace, { store, cache, hiddenCatalogs }] = [this.#namespace, this.#context];
    const found = store.lookup(cache, catalog, namespace);
    if ('problem' in found) throw new Error((catalog.namespace !== namespace && hiddenCatalogs) || found.problem);
    const bundle = found.catalog.packages.get(packageName)?.bundles.get(name);
    if (!bundle) throw new Error(`The catalog no longer has ${name}.`);
    const request = { plan: this.#plan, bundle, source: found.source, olmImage: undefined };
    const { csv, others } = (await fetchBundle(request, withoutPods(this.#context))).objects;
    // A plan puts each into its own namespace, whichever the bundle names.
    const atHome = (object: Manifest): Manifest => ({ ...object, metadata: { ...object.metadata, namespace } });
    return { csv: parseCsv(csv, namespace), others: others.map((object) => atHome(normalised(object, namespace))) };
  }

  async #replacedBy(target: PlanTarget): Promise<Content | undefined> {
    const { replaces: name } = target;
    if (!name || this.#inspected.has(name)) return this.#inspected.get(name ?? '');
    const csv = this.#context.cache.get(ClusterServiceVersion, { namespace: this.#namespace, name });
    // The old bundle has the bindings that its CSV does not. Without it, they count as new.
    return csv && { csv, others: (await this.#read(target, name).catch(() => undefined))?.others ?? [] };
  }

  async #changeOf(given: Manifest, goesBack: boolean | undefined): Promise<CrdChange> {
    const { name } = given.metadata;
    const earlier = this.#crds.get(name);
    this.#crds.set(name, given);
    if (earlier) return crdChange(name, earlier, given);
    try {
      const live = await this.#context.client.get(CustomResourceDefinition, { name });
      if (!goesBack || !live) return crdChange(name, live, given);
      const kept = isOnlyOf(this.#namespace, live) ? withStoredFields(withOlderFields(live, given)) : live;
      return crdChange(name, live, kept);
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      return { name, change: 'unknown', notes: ['You may not read the installed CRD'] };
    }
  }
}

/** As the API server would store it. A plan has the server itself do that, which takes a right to write. */
function parseCsv({ kind, metadata, spec }: Manifest, namespace: string): ClusterServiceVersion {
  const csv = {
    apiVersion: ClusterServiceVersion.apiVersion,
    kind,
    metadata: { ...metadata, namespace, uid: '' },
    spec: parseWith(ClusterServiceVersion.definition.spec, withoutNulls(spec), `The spec of ${metadata.name}`),
  };
  if (!isOfKind(ClusterServiceVersion, csv)) throw new Error(`${metadata.name} is not a ClusterServiceVersion.`);
  return csv;
}

function withoutNulls(value: unknown): unknown {
  if (isList(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([key, member]) => [key, withoutNulls(member)]));
}
