// The registry gRPC API. It is inline text, since OLM ships as one JavaScript file with no .proto file beside it.
import { fromJSON, type PackageDefinition, type ServiceDefinition } from '@grpc/proto-loader';
import protobuf from 'protobufjs';

/** Above what real bundles need, and low enough that a hostile peer cannot exhaust the heap. */
export const MESSAGE_LIMITS = {
  requestBytes: 64 * 1024,
  replyBytes: 64 * 1024 * 1024,
  /** For the replies that describe a package or a head, of which several arrive at once. */
  descriptionBytes: 8 * 1024 * 1024,
  /** Each takes two bytes on the wire, and a hundred once it is decoded. */
  replyFields: 50_000,
} as const;

export const REGISTRY = load(`
  syntax = "proto3";
  package api;

  service Registry {
    rpc ListPackages(ListPackageRequest) returns (stream PackageName);
    rpc GetPackage(GetPackageRequest) returns (Package);
    rpc ListBundles(ListBundlesRequest) returns (stream Bundle);
    rpc GetBundle(GetBundleRequest) returns (Bundle);
    rpc GetBundleForChannel(GetBundleInChannelRequest) returns (Bundle);
    rpc GetChannelEntriesThatReplace(GetAllReplacementsRequest) returns (stream ChannelEntry);
    rpc GetBundleThatReplaces(GetReplacementRequest) returns (Bundle);
    rpc GetChannelEntriesThatProvide(GetAllProvidersRequest) returns (stream ChannelEntry);
    rpc GetLatestChannelEntriesThatProvide(GetLatestProvidersRequest) returns (stream ChannelEntry);
    rpc GetDefaultBundleThatProvides(GetDefaultProviderRequest) returns (Bundle);
  }

  service ExperimentalRegistry {
    rpc ExperimentalListPackageCustomSchemas(ExperimentalListPackageCustomSchemasRequest)
      returns (stream google.protobuf.Struct);
  }

  message Bundle {
    string csvName = 1;
    string packageName = 2;
    string channelName = 3;
    string csvJson = 4;
    repeated string object = 5;
    string bundlePath = 6;
    repeated GroupVersionKind providedApis = 7;
    repeated GroupVersionKind requiredApis = 8;
    string version = 9;
    string skipRange = 10;
    repeated Dependency dependencies = 11;
    repeated Property properties = 12;
    string replaces = 13;
    repeated string skips = 14;
    Deprecation deprecation = 15;
  }
  message Package {
    string name = 1;
    repeated Channel channels = 2;
    string defaultChannelName = 3;
    Deprecation deprecation = 4;
  }
  message Channel { string name = 1; string csvName = 2; Deprecation deprecation = 3; }
  message PackageName { string name = 1; }
  message Deprecation { string message = 1; }
  message ChannelEntry { string packageName = 1; string channelName = 2; string bundleName = 3; string replaces = 4; }
  message GroupVersionKind { string group = 1; string version = 2; string kind = 3; string plural = 4; }
  message Property { string type = 1; string value = 2; }
  message Dependency { string type = 1; string value = 2; }

  message ListPackageRequest {}
  message GetPackageRequest { string name = 1; }
  message ListBundlesRequest {}
  message GetBundleRequest { string pkgName = 1; string channelName = 2; string csvName = 3; }
  message GetBundleInChannelRequest { string pkgName = 1; string channelName = 2; }
  message GetAllReplacementsRequest { string csvName = 1; }
  message GetReplacementRequest { string csvName = 1; string pkgName = 2; string channelName = 3; }
  message GetAllProvidersRequest { string group = 1; string version = 2; string kind = 3; string plural = 4; }
  message GetLatestProvidersRequest { string group = 1; string version = 2; string kind = 3; string plural = 4; }
  message GetDefaultProviderRequest { string group = 1; string version = 2; string kind = 3; string plural = 4; }
  message ExperimentalListPackageCustomSchemasRequest { string schema = 1; string packageName = 2; }
`);

/** Messages are plain objects on our side. An absent field reads as its default, and an absent message as null. */
export function load(source: string): PackageDefinition {
  const root = protobuf.Root.fromJSON(protobuf.common.get('google/protobuf/struct.proto') ?? {});
  protobuf.parse(source, root, { keepCase: true });
  return fromJSON(root.toJSON(), { defaults: true });
}

/** Throws for a reply that would decode to too much. No message within a reply has a repeated field. */
export function checkFields(reply: Buffer): void {
  const reader = protobuf.Reader.create(reply);
  for (let fields = 1; reader.pos < reader.len; fields++) {
    if (fields > MESSAGE_LIMITS.replyFields)
      throw new Error(`a reply has more than the limit of ${MESSAGE_LIMITS.replyFields} fields and list items`);
    reader.skipType(reader.uint32() & 7);
  }
}

/** A service by its full name, such as `api.Registry`. */
export function serviceOf(definitions: PackageDefinition, name: string): ServiceDefinition {
  const found = definitions[name];
  if (!found || isType(found)) throw new Error(`There is no gRPC service ${name}`);
  return found;
}

/** A message or an enum, and no service. */
export function isType(found: PackageDefinition[string]): found is Exclude<typeof found, ServiceDefinition> {
  return 'format' in found;
}
