// gRPC's standard reflection service. The official package needs .proto files, and OLM ships as one JavaScript file.
import { fromBinary, toBinary } from '@bufbuild/protobuf';
import {
  file_google_protobuf_struct,
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
} from '@bufbuild/protobuf/wkt';
import { type handleBidiStreamingCall, type Server, status } from '@grpc/grpc-js';
import type { PackageDefinition } from '@grpc/proto-loader';
import { isType, load, serviceOf } from './protocol.ts';

const STRUCT = file_google_protobuf_struct.proto;

/** Older clients know only `v1alpha`, which is the same but for its name. */
const VERSIONS = ['grpc.reflection.v1', 'grpc.reflection.v1alpha'];

/** The fields about extensions are left out, since there are none. */
const PROTOCOL = `
  service ServerReflection {
    rpc ServerReflectionInfo(stream ServerReflectionRequest) returns (stream ServerReflectionResponse);
  }
  message ServerReflectionRequest {
    string host = 1;
    oneof message_request {
      string file_by_filename = 3;
      string file_containing_symbol = 4;
      string list_services = 7;
    }
  }
  message ServerReflectionResponse {
    string valid_host = 1;
    ServerReflectionRequest original_request = 2;
    oneof message_response {
      FileDescriptorResponse file_descriptor_response = 4;
      ListServiceResponse list_services_response = 6;
      ErrorResponse error_response = 7;
    }
  }
  message FileDescriptorResponse { repeated bytes file_descriptor_proto = 1; }
  message ListServiceResponse { repeated ServiceResponse service = 1; }
  message ServiceResponse { string name = 1; }
  message ErrorResponse { int32 error_code = 1; string error_message = 2; }
`;

interface Request {
  host: string;
  file_by_filename?: string;
  file_containing_symbol?: string;
  list_services?: string;
}

/** Serves the descriptors of these protobuf packages, and of reflection itself. */
export function addReflection(server: Server, packages: readonly PackageDefinition[]): void {
  const files = [STRUCT, ...packages.flatMap(filesOf)];
  const ServerReflectionInfo: handleBidiStreamingCall<Request, object> = (call) => {
    const answer = (request: Request): void => {
      const reply = { valid_host: request.host, original_request: request, ...reflect(files, request) };
      if (!call.write(reply)) call.pause().once('drain', () => call.resume());
    };
    call.on('data', answer).on('end', () => call.end());
  };
  for (const version of VERSIONS) {
    const own = load(`syntax = "proto3"; package ${version}; ${PROTOCOL}`);
    files.push(...filesOf(own));
    server.addService(serviceOf(own, `${version}.ServerReflection`), { ServerReflectionInfo });
  }
}

/** The loader's descriptors list no imports, without which a client cannot find `Struct`. */
function filesOf(definitions: PackageDefinition): FileDescriptorProto[] {
  return (Object.values(definitions).find(isType)?.fileDescriptorProtos ?? [])
    .map((bytes) => ({ ...fromBinary(FileDescriptorProtoSchema, bytes), dependency: [STRUCT.name] }))
    .filter((file) => file.package !== STRUCT.package);
}

function reflect(files: readonly FileDescriptorProto[], request: Request): object {
  if (request.list_services !== undefined) {
    const service = files.flatMap((file) => file.service.map(({ name }) => ({ name: `${file.package}.${name}` })));
    return { list_services_response: { service } };
  }
  const defines = (file: FileDescriptorProto): boolean =>
    [...file.service, ...file.messageType, ...file.enumType].some(({ name }) =>
      `${request.file_containing_symbol ?? ''}.`.startsWith(`${file.package}.${name}.`),
    );
  const found = files.find((file) => file.name === request.file_by_filename || defines(file));
  if (!found) return { error_response: { error_code: status.NOT_FOUND, error_message: 'No such file or symbol' } };
  const encoded = [...new Set([found, STRUCT])].map((file) => toBinary(FileDescriptorProtoSchema, file));
  return { file_descriptor_response: { file_descriptor_proto: encoded } };
}
