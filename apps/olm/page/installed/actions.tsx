import type { Need, OperatorDetails } from '../../src/packages/contract.ts';
import { type Action, useActions } from '../components/actions.tsx';
import { AllowUpgrades, RollBack } from './change-version.tsx';
import { olmNeed } from './needs.ts';
import { Uninstall } from './uninstall.tsx';

export function useOperatorActions(operator: OperatorDetails): ReturnType<typeof useActions> {
  const { namespace, name, displayName, isSubscribed, versionRange, version, state, plan } = operator;
  const onSubscription = (verb: string): Need[] =>
    isSubscribed ? [olmNeed(verb, 'subscriptions', namespace, name)] : [];
  const upgrade: Action = {
    label: 'Allow upgrades',
    needs: onSubscription('patch'),
    dialog: {
      title: `Let ${displayName} in namespace ${namespace} follow its channel?`,
      isWide: true,
      content: <AllowUpgrades operator={operator} />,
    },
  };
  const rollBack: Action = {
    label: 'Roll back',
    needs: [...onSubscription('patch'), olmNeed('patch', 'installplans', namespace)],
    dialog: {
      title: `Roll ${displayName} back in namespace ${namespace}?`,
      isWide: true,
      content: <RollBack operator={operator} />,
    },
  };
  const uninstall: Action = {
    label: 'Uninstall',
    isDestructive: true,
    needs: [...onSubscription('delete'), olmNeed('delete', 'clusterserviceversions', namespace)],
    dialog: {
      title: `Uninstall ${displayName} from namespace ${namespace}?`,
      content: <Uninstall operator={operator} />,
    },
  };
  const canMove = isSubscribed && state !== 'Paused';
  const actions = [
    ...(canMove && versionRange ? [upgrade] : []),
    ...(canMove && version && !plan?.isRollback ? [rollBack] : []),
    uninstall,
  ];
  return useActions(operator.installedIn || operator.isDeleting ? [] : actions);
}
