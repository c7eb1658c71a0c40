export type Tone = 'red' | 'orange' | 'teal' | 'blue' | 'gray';

const TONES: [RegExp, Tone][] = [
  [/^(not ?(ready|available|running)|unavailable|unhealthy|stuck|missing|red)$|fail|error|degraded|crash/i, 'red'],
  [/^(ready|running|succeeded|created|available|healthy|green|new|plugininstalled)$/i, 'teal'],
  [/^(needs ?approval|paused|yellow|changed|deprecated|deleting|terminating|warning)$/i, 'orange'],
  [/ing$/i, 'blue'],
];

/** The colour of a phase, by its usual meaning. A condition's comes from its status, never from its words. */
export function toneOf(state: string): Tone {
  return TONES.find(([pattern]) => pattern.test(state))?.[1] ?? 'gray';
}
