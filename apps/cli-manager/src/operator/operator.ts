import { defineOperator, type Operator, REVIEW_RULES, rulesOf } from '@ballast/framework';
import manifest from '../../package.json' with { type: 'json' };
import { CliManager } from '../api/cli-manager.ts';
import { Plugin } from '../api/plugin.ts';
import { cliManagerController, IMAGE_VARIABLE } from '../controllers/cli-manager/controller.ts';
import { OperatorSettings } from '../controllers/cli-manager/settings.ts';
import type { OperandSettings } from '../decisions/operand/deployment.ts';
import { createPluginServer } from '../server/server.ts';
import { EXAMPLES, LISTING } from './listing.ts';

const NAME = 'openshift-cli-manager-operator';

/** The operator, which deploys the server as `settings` say. */
export function createCliManagerOperator(settings: OperandSettings): Operator {
  const { version, description } = manifest;
  // The server's RBAC is derived from its own controller, so that the two cannot drift apart.
  const rules = rulesOf(createPluginServer({ address: { port: 0 }, namespace: 'any', dataFolder: '' }));
  return defineOperator({
    name: NAME,
    controllers: [cliManagerController(settings, { ...rules, cluster: [...rules.cluster, ...REVIEW_RULES] })],
    settings: OperatorSettings,
    leaseName: `${NAME}-lock`,
    resources: [CliManager, Plugin],
    packaging: {
      version,
      description,
      displayName: 'CLI Manager',
      program: 'cli-manager',
      args: ['operator'],
      watches: 'own',
      imageEnv: [IMAGE_VARIABLE],
      replicas: 2,
      resources: { requests: { cpu: '20m', memory: '160Mi' }, limits: { memory: '512Mi' } },
      examples: EXAMPLES,
      listing: LISTING,
    },
  });
}
