import { isRecord, itemsOf } from '@ballast/framework';
import { COMPONENT_TEMPLATE_KINDS, INDEX_TEMPLATE_KINDS, type Template } from '../api/objects.ts';
import { named, type Remote } from './named.ts';

function templateOf({ settings, mappings, aliases }: Template = {}): object {
  const translated = Object.entries(aliases ?? {}).map(
    ([name, { filter, routing, isWriteIndex }]): [string, object] => [
      name,
      { filter, routing: routing || undefined, is_write_index: isWriteIndex },
    ],
  );
  return { settings, mappings, aliases: aliases && Object.fromEntries(translated) };
}

const listedAs =
  (key: string) =>
  (reply: unknown, name: string): Remote | undefined => {
    const listed = isRecord(reply) ? reply[`${key}s`] : undefined;
    const content = itemsOf(listed)
      .filter(isRecord)
      .find((entry) => entry.name === name)?.[key];
    return isRecord(content) ? { content } : undefined;
  };

export const indexTemplates = named({
  kinds: INDEX_TEMPLATE_KINDS,
  collection: '/_index_template',
  ownership: 'existingIndexTemplate',
  nameField: 'indexTemplateName',
  nameOf: ({ spec }) => spec.name,
  remoteIn: listedAs('index_template'),
  bodyOf: ({ spec: { indexPatterns, template, composedOf, dataStream, priority, version, _meta } }) => ({
    index_patterns: indexPatterns,
    template: templateOf(template),
    composed_of: composedOf,
    data_stream: dataStream,
    priority,
    version,
    _meta,
  }),
});

export const componentTemplates = named({
  kinds: COMPONENT_TEMPLATE_KINDS,
  collection: '/_component_template',
  ownership: 'existingComponentTemplate',
  nameField: 'componentTemplateName',
  nameOf: ({ spec }) => spec.name,
  remoteIn: listedAs('component_template'),
  problemWith: ({ spec }) =>
    spec.allowAutoCreate &&
    'spec.allowAutoCreate: OpenSearch has no such setting for a template. Remove it, and use action.auto_create_index',
  bodyOf: ({ spec: { template, version, _meta } }) => ({ template: templateOf(template), version, _meta }),
});
