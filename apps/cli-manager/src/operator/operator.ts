import { defineOperator, type Operator } from '@ballast/framework';
import manifest from '../../package.json' with { type: 'json' };
import { CliManager } from '../api/cli-manager.ts';
import { Plugin } from '../api/plugin.ts';
import { cliManagerController, IMAGE_VARIABLE } from './controller.ts';
import type { OperandSettings } from './operand.ts';
import { EXAMPLES, LISTING } from './listing.ts';

const NAME = 'openshift-cli-manager-operator';

/** The operator, which deploys the server as `settings` say. */
export function createCliManagerOperator(settings: OperandSettings): Operator {
  const { version, description } = manifest;
  return defineOperator({
    name: NAME,
    controllers: [cliManagerController(settings)],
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
