// The replies of the registry gRPC API that a catalog is read from.
import { z } from '@ballast/framework';

const deprecation = z.object({ message: z.string() }).nullish();
const apis = z.array(z.object({ group: z.string(), version: z.string(), kind: z.string() }));
const texts = z.array(z.object({ type: z.string(), value: z.string() }));
export const bundleSchema = z.object({
  csvName: z.string(),
  packageName: z.string(),
  channelName: z.string(),
  csvJson: z.string(),
  object: z.array(z.string()),
  bundlePath: z.string(),
  providedApis: apis,
  requiredApis: apis,
  version: z.string(),
  skipRange: z.string(),
  dependencies: texts,
  properties: texts,
  replaces: z.string(),
  skips: z.array(z.string()),
  deprecation,
});
export const packageSchema = z.object({
  defaultChannelName: z.string(),
  channels: z.array(z.object({ name: z.string(), csvName: z.string(), deprecation })),
  deprecation,
});

export type BundleMessage = z.output<typeof bundleSchema>;

export type PackageMessage = z.output<typeof packageSchema>;
