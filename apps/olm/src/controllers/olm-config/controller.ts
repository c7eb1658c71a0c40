import { defineController, watch } from '@ballast/framework';
import { OLMConfig } from '@ballast/olm-api';
import { csvsIn } from '../../model/chain.ts';
import { copiesOf } from '../../model/copies.ts';
import { CACHED_CSVS, COPIES, CsvCopy } from '../../model/kinds.ts';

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
    const remain = csvsIn(cache).some(
      ({ metadata }) => metadata.annotations?.['olm.targetNamespaces'] === '' && copiesOf(metadata, cache).length > 0,
    );
    const message = `The copies of operators for all namespaces ${remain ? 'are being deleted' : 'have gone'}`;
    status.condition({ type, status: !remain, reason: 'CopiedCSVsDisabled', message });
  },
});
