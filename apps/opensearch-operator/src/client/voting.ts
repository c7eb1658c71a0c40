import type { OpenSearchClient } from './client.ts';

const PATH = '/_cluster/voting_config_exclusions';

/** Takes nodes out of the voting configuration. It succeeds for an unknown name too, so confirm it by observing. */
export async function excludeVoters(opensearch: OpenSearchClient, names: string[], ids: string[] = []): Promise<void> {
  const who = names.length > 0 ? `node_names=${names.join()}` : `node_ids=${ids.map(encodeURIComponent).join()}`;
  await opensearch.call(`${PATH}?${who}&timeout=8s`, { method: 'POST' });
}

/** OpenSearch can only clear all exclusions at once. An excluded node that still runs may then vote again. */
export async function clearVotingExclusions(opensearch: OpenSearchClient): Promise<void> {
  await opensearch.call(`${PATH}?wait_for_removal=false`, { method: 'DELETE' });
}
