// Runs the mirror operator in the namespace that is its argument, with calls that no one awaits.
import { loadConnection, Manager, shutdownSignal } from '@ballast/framework';
import { ConfigMap, Secret } from '@ballast/framework/kinds';
import { mirrorOperator } from './mirror.fixture.ts';

function before({ metadata }, { apply, client }) {
  if (metadata.name === 'hasty') void client.delete(Secret, metadata);
  const names = metadata.name === 'careless' ? ['Not Valid'] : [];
  names.forEach(async (name) => await apply(ConfigMap, { metadata: { name } }));
}

const options = { connection: loadConnection(), namespaces: process.argv.slice(2) };
await new Manager(mirrorOperator({ before }), options).run(shutdownSignal());
