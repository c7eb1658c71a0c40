// A published archive is still served after its image or Secret goes out of reach. The Plugin then gets a warning.
import { messageOf } from '@ballast/framework';
import type { Publication } from '../../api/plugin.ts';
import { secretRefusal } from '../../decisions/registry/secret-policy.ts';
import { pullPlatformImage } from './pull.ts';
import { registryOf, type BuildContext } from './build.ts';
import { settingsOf } from './registry-settings.ts';
import type { Warning } from '../../decisions/plugin/warnings.ts';

export const CANNOT_REBUILD = 'CannotRebuild';

/** Why what is published could not be built again. With `askRegistry`, each image is looked up to find out. */
export async function rebuildWarning(
  { spec, archives }: Publication,
  askRegistry: boolean,
  context: BuildContext,
): Promise<Warning | undefined> {
  const { namespace, signal, limiter } = context;
  const warning = (reason: string, cause: string): Warning => ({
    reason,
    message: `${spec.version} is served from the replicas' copies, and cannot be built again. ${cause}`,
  });
  try {
    for (const [index, entry] of spec.platforms.entries()) {
      const field = `spec.platforms[${index}]`;
      const refusal =
        entry.imagePullSecret && secretRefusal(entry.imagePullSecret, field, settingsOf(context), namespace);
      if (refusal) return warning('SecretNotAllowed', refusal);
      const digest = archives.find(({ platform }) => platform === entry.platform)?.imageDigest;
      const wanted = { digest, known: digest ? { digest } : undefined };
      if (askRegistry)
        await limiter.run(registryOf(entry), () => pullPlatformImage(entry, field, wanted, context), signal);
    }
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    return warning(CANNOT_REBUILD, messageOf(error));
  }
}
