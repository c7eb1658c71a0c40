import type { DraftOf } from '@ballast/framework';
import type { Service } from '@ballast/framework/kinds';
import { clusterLabels, discoveryName, poolLabels, TRANSPORT_PORT } from '../../model/names.ts';
import type { EffectiveSpec } from '../../model/spec.ts';
import { tlsOf } from '../../model/tls.ts';
import { grpcPortOf } from './node-pod.ts';

export function servicesOf(cluster: EffectiveSpec): DraftOf<typeof Service>[] {
  const { serviceName, httpPort, annotations } = cluster.general;
  const [labels, grpc] = [clusterLabels(cluster), grpcPortOf(cluster)];
  const http = { name: 'http', port: httpPort, appProtocol: tlsOf(cluster)?.http ? 'https' : 'http' };
  const transport = { name: 'transport', port: TRANSPORT_PORT };
  const others = [
    { name: 'metrics', port: 9600 },
    { name: 'rca', port: 9650 },
    ...(grpc ? [{ name: 'grpc', port: grpc }] : []),
  ];
  const pools = cluster.nodePools.map((pool) => ({
    metadata: {
      name: `${serviceName}-${pool.component}`,
      labels: poolLabels(cluster, pool),
      annotations: { ...annotations, ...pool.annotations },
    },
    spec: { clusterIP: 'None', selector: poolLabels(cluster, pool), ports: [http, transport] },
  }));
  return [
    {
      metadata: { name: serviceName, labels, annotations },
      spec: { selector: labels, ports: [http, transport, ...others] },
    },
    {
      metadata: { name: discoveryName(cluster), labels },
      spec: { clusterIP: 'None', publishNotReadyAddresses: true, selector: labels, ports: [transport] },
    },
    ...pools,
  ];
}
