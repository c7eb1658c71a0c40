import { defineController, watch } from '@ballast/framework';
import { ClusterServiceVersion, OLMConfig } from '@ballast/olm-api';
import { isInstalled } from '../../model/chain.ts';
import { hasCopies } from '../../model/copies.ts';
import { CACHED_CSVS, COPIES, CsvCopy } from '../../model/kinds.ts';
import { ALL_NAMESPACES } from '../../model/membership.ts';

const byTargets = ({ metadata }: ClusterServiceVersion): string[] =>
  metadata.annotations?.['olm.targetNamespaces'] === ALL_NAMESPACES ? [ALL_NAMESPACES] : [];

/** Says when the copies of operators for all namespaces have gone. */
export const olmConfigController = defineController({
  for: OLMConfig,
  filter: { name: 'cluster' },
  watches: [watch(CsvCopy, () => [{ name: 'cluster' }], { filter: COPIES, when: () => false })],
  reads: [CACHED_CSVS],
  reconcile({ spec }, { cache, status }) {
    const type = 'DisabledCopiedCSVs';
    if (!spec?.features?.disableCopiedCSVs) {
      const message = 'CSVs are copied to the namespaces that they serve';
      status.condition({ type, status: false, reason: 'CopiedCSVsEnabled', message });
      return;
    }
    const remain = cache
      .lookup(ClusterServiceVersion, byTargets, ALL_NAMESPACES)
      .some((csv) => isInstalled(csv) && hasCopies(csv.metadata, cache));
    const message = `The copies of operators for all namespaces ${remain ? 'are being deleted' : 'have gone'}`;
    status.condition({ type, status: !remain, reason: 'CopiedCSVsDisabled', message });
  },
});
