// gRPC's standard health service. The official package needs a .proto file, and OLM ships as one JavaScript file.
import { type handleServerStreamingCall, type handleUnaryCall, type Server, status } from '@grpc/grpc-js';
import { load, serviceOf } from './protocol.ts';

export const HEALTH = load(`
  syntax = "proto3";
  package grpc.health.v1;

  service Health {
    rpc Check(HealthCheckRequest) returns (HealthCheckResponse);
    rpc Watch(HealthCheckRequest) returns (stream HealthCheckResponse);
  }
  message HealthCheckRequest { string service = 1; }
  message HealthCheckResponse { ServingStatus status = 1; }
  enum ServingStatus { UNKNOWN = 0; SERVING = 1; NOT_SERVING = 2; SERVICE_UNKNOWN = 3; }
`);

/** The original's probes ask about the whole server, or about `Registry`. */
const HEALTHY = ['', 'Registry', 'api.Registry', 'api.ExperimentalRegistry'];

export function addHealth(server: Server): void {
  const Check: handleUnaryCall<{ service: string }, object> = ({ request: { service } }, reply) => {
    if (HEALTHY.includes(service)) reply(null, { status: 'SERVING' });
    else reply({ code: status.NOT_FOUND, details: `unknown service "${service}"` });
  };
  const Watch: handleServerStreamingCall<{ service: string }, object> = (call) => {
    call.write({ status: HEALTHY.includes(call.request.service) ? 'SERVING' : 'SERVICE_UNKNOWN' });
  };
  server.addService(serviceOf(HEALTH, 'grpc.health.v1.Health'), { Check, Watch });
}
