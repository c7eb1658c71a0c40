// A fake of the index-management plugin. It checks each request against OpenSearch's API specification, and like the
// plugin it adds defaults and times to what it stores. It runs no policy.
import { readFileSync } from 'node:fs';
import { parseDocuments } from '@ballast/framework/yaml';
import { corpusPath } from '@ballast/testkit';
import { Ajv } from 'ajv';

const FAMILIES = {
  _ism: { key: 'policy', request: 'ism._common.yaml#/components/schemas/PutPolicyRequest' },
  _sm: { key: 'sm_policy', request: 'sm._common.yaml#/components/schemas/CreateUpdatePolicyRequest' },
};

/** The plugin refuses a field that it does not know, which the specification leaves unsaid. */
function closed(schema) {
  for (const member of Object.values(schema ?? {})) if (typeof member === 'object') closed(member);
  if (schema?.properties && schema.type === 'object') schema.additionalProperties ??= false;
  return schema;
}

function validator() {
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const read = (file) => parseDocuments(readFileSync(corpusPath('opensearch/api-specification/schemas', file)))[0];
  const [common, ism, sm] = ['_common.yaml', 'ism._common.yaml', 'sm._common.yaml'].map(read);
  // In these three, the specification differs from the plugin's documentation, which is followed.
  ism.components.schemas.ActionTimeout = { type: 'string' };
  ism.components.schemas.ActionAlias.properties.actions = { type: 'array' };
  sm.components.schemas.SnapshotConfig.properties.date_format_timezone = { type: 'string' };
  ajv
    .addSchema(common, '_common.yaml')
    .addSchema(closed(ism), 'ism._common.yaml')
    .addSchema(closed(sm), 'sm._common.yaml');
  return (schema, body) => (ajv.validate(schema, body) ? undefined : [400, { error: { reason: ajv.errorsText() } }]);
}

export function policyPlugin() {
  const [refusalOf, stored] = [validator(), new Map()];
  let sequence = 0;
  const withRetries = (state) => ({
    ...state,
    actions: state.actions.map((action) => ({ retry: { count: 3, backoff: 'exponential', delay: '1m' }, ...action })),
  });

  return (method, { pathname, searchParams }, body) => {
    if (pathname.startsWith('/_plugins/_ism/add/'))
      return (
        refusalOf('ism._common.yaml#/components/schemas/AddPolicyRequest', body) ?? [
          200,
          { updated_indices: 0, failures: false, failed_indices: [] },
        ]
      );
    const family = FAMILIES[/^\/_plugins\/(\w+)\/policies\/[^/]+$/.exec(pathname)?.[1]];
    if (!family) return undefined;
    const old = stored.get(pathname);
    const isCreation = family.key === 'policy' ? !searchParams.has('if_seq_no') : method === 'POST';
    if (!old && (['GET', 'DELETE'].includes(method) || !isCreation))
      return [404, { error: { reason: 'Policy not found' } }];
    if (method === 'GET') return [200, old];
    if (method === 'DELETE') return [200, { result: stored.delete(pathname) && 'deleted' }];
    if (old && (isCreation || searchParams.get('if_seq_no') !== String(old._seq_no)))
      return [409, { error: { reason: 'version conflict' } }];
    const refusal = refusalOf(family.request, body);
    if (refusal) return refusal;
    const content = body.policy
      ? { error_notification: null, ...body.policy, states: body.policy.states.map(withRetries) }
      : { enabled: true, ...body };
    stored.set(pathname, {
      _seq_no: sequence++,
      _primary_term: 1,
      [family.key]: { ...content, last_updated_time: Date.now(), schema_version: 21 },
    });
    return [old ? 200 : 201, stored.get(pathname)];
  };
}
