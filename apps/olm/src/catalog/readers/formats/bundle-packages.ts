import type { ChannelEntry } from '@ballast/olm-api';
import type { CatalogBuilder } from '../../content/builder.ts';
import { CatalogLimitError } from '../../content/limit-error.ts';
import { type ByteBudget, sizeOf, sizeOfAll } from '../../content/memory.ts';
import { type AnnotatedBundle, missingAnnotation } from './bundle-folder.ts';
import { addBundle, type AddedBundle, addPackage, byVersion, sizeOfSummary } from './convert.ts';
import { entriesOf, type UpdateGraph } from './update-graph.ts';

type ChannelMember = AddedBundle & Pick<AnnotatedBundle, 'channels' | 'defaultChannel'>;

interface PendingPackage {
  file: string;
  mode: UpdateGraph;
  members: Map<string, ChannelMember>;
}

/** Gathers bundle folders into packages. */
export class BundlePackages implements Disposable {
  readonly #builder: CatalogBuilder;
  readonly #memory: ByteBudget;
  readonly #packages = new Map<string, PendingPackage>();

  constructor(builder: CatalogBuilder) {
    this.#builder = builder;
    this.#memory = builder.usage.memory.child();
  }

  /** `file` is the package's folder, which messages name. */
  add(bundle: AnnotatedBundle, mode: UpdateGraph, file: string): void {
    if (bundle.channels.length === 0) throw missingAnnotation('channels.v1');
    // A string from the YAML parser is a slice of its file, and would keep all of that in memory.
    const { packageName, ...place } = structuredClone({
      packageName: bundle.packageName,
      channels: bundle.channels,
      defaultChannel: bundle.defaultChannel,
    });
    for (const omission of bundle.omissions) this.#builder.report({ severity: 'warning', packageName, ...omission });
    const member = { ...addBundle(this.#builder, packageName, bundle), ...place };
    this.#memory.reserve(sizeOfSummary(member) + sizeOfAll(place.channels) + sizeOf(packageName, place.defaultChannel));
    const owner = this.#packages.get(packageName) ?? { file, mode, members: new Map<string, ChannelMember>() };
    this.#packages.set(packageName, owner);
    // A duplicate is left out, and the builder has reported it.
    if (!owner.members.has(member.name)) owner.members.set(member.name, member);
  }

  finish(): void {
    for (const [name, gathered] of this.#packages) {
      try {
        this.#addPackage(name, gathered);
      } catch (error) {
        throw error instanceof CatalogLimitError ? error.in(gathered.file) : error;
      }
    }
  }

  [Symbol.dispose](): void {
    this.#memory[Symbol.dispose]();
  }

  #addPackage(name: string, { file, mode, members }: PendingPackage): void {
    const newestFirst = [...members.values()].sort(byVersion).reverse();
    const names = new Set(newestFirst.flatMap(({ channels }) => channels));
    // A bundle may name a default channel that only other bundles are in, and those may be absent.
    const stated = newestFirst.map((member) => member.defaultChannel).find((channel) => names.has(channel ?? ''));
    const [defaultChannel = ''] = stated ? [stated] : names;
    const membersOf = (channel: string): ChannelMember[] =>
      [...members.values()].filter((one) => one.channels.includes(channel));
    const entriesIn = (channel: string): ChannelEntry[] => entriesOf(membersOf(channel), members, mode);
    addPackage(this.#builder, { name, file, defaultChannel, channels: [...names], entriesIn, members });
  }
}
