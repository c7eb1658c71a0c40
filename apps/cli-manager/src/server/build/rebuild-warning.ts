// An archive outlives the access that built it. It is still served, and its Plugin says what a new build would take.
import { messageOf } from '@ballast/framework';
import type { Publication } from '../../api/plugin.ts';
import { secretRefusal } from '../../api/secret-bounds.ts';
import { pullFor } from './access.ts';
import { registryOf, type Workshop } from './build.ts';
import { settingsOf } from './cluster-settings.ts';
import type { Warning } from './warnings.ts';

export const CANNOT_REBUILD = 'CannotRebuild';

/** Why what is published could not be built again. With `askRegistry`, each image's manifest is pulled to find out. */
export async function rebuildWarning(
  { spec, archives }: Publication,
  askRegistry: boolean,
  workshop: Workshop,
): Promise<Warning | undefined> {
  const { namespace, signal, turns } = workshop;
  const warning = (reason: string, cause: string): Warning => ({
    reason,
    message: `${spec.version} is served from the replicas' copies, and cannot be built again. ${cause}`,
  });
  try {
    for (const [index, entry] of spec.platforms.entries()) {
      const field = `spec.platforms[${index}]`;
      const refusal =
        entry.imagePullSecret && secretRefusal(entry.imagePullSecret, field, settingsOf(workshop), namespace);
      if (refusal) return warning('SecretNotAllowed', refusal);
      const digest = archives.find(({ platform }) => platform === entry.platform)?.imageDigest;
      if (askRegistry) await turns.take(registryOf(entry), signal, () => pullFor(entry, field, digest, workshop));
    }
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    return warning(CANNOT_REBUILD, messageOf(error));
  }
}
