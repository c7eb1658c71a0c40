// How an installer gives an operator its own settings. Each way ends in a variable, which is all that OLM can set.
import { formatJson, type OperatorDefinition, type SettingSpec } from '@ballast/framework';

const name = { type: 'string', minLength: 1 };
const SECRET_KEY = { type: 'object', properties: { name, key: name }, required: ['name', 'key'] };

/** The required settings that the operator's own packaging does not give. */
function missingSettings({ settings, env, imageEnv }: OperatorDefinition): SettingSpec[] {
  return settings.filter((setting) => setting.required && !(setting.env in env) && !imageEnv.includes(setting.env));
}

/** Says which variables an installer must set, if any. `place` is where they go. */
export function missingSettingsNote(definition: OperatorDefinition, place: string): string | undefined {
  const lines = missingSettings(definition).map(({ env, flag, schema }) =>
    oneLine(`- ${env}${flag ? '' : ', from a Secret'}${schema.description ? `: ${schema.description}` : ''}`),
  );
  return lines.length > 0
    ? [`${definition.program} starts only with these in ${place}:`, ...lines].join('\n')
    : undefined;
}

/** The comment on the chart's `settings`. Defaults stay with the program, so that an upgrade can change them. */
export function settingsComment(definition: OperatorDefinition): string {
  const missing = missingSettings(definition);
  const lines = definition.settings.flatMap((setting) => {
    const { description, default: initial, type } = setting.schema;
    const sample = setting.flag
      ? initial === undefined
        ? `<${type}>`
        : formatJson(initial)
      : '{ name: SECRET, key: KEY }';
    const note = [missing.includes(setting) && 'Required.', description].filter(Boolean).join(' ');
    return [...(note ? [`  # ${note}`] : []), `  ${setting.name}: ${sample}`];
  });
  return ["The operator's own, shown here with their defaults:", 'settings:', ...lines.map(oneLine)].join('\n# ');
}

/** The JSON Schema of each, by name. A secret one names a Secret's key, so that Helm never holds its value. */
export function settingSchemas({ settings }: OperatorDefinition): Record<string, object> {
  const secret = { ...SECRET_KEY, additionalProperties: false };
  return Object.fromEntries(settings.map(({ name, flag, schema }) => [name, flag ? schema : secret]));
}

/** Template lines that add each setting to a container's `env`. `image` stands for the operator's own. */
export function settingsTemplate(definition: OperatorDefinition, image: string): string[] {
  if (definition.settings.length === 0) return [];
  const missing = missingSettings(definition);
  return [
    '{{- $settings := $.Values.settings | default dict }}',
    '{{- $inEnv := dict }}{{ range $.Values.env }}{{ $_ := set $inEnv (toString .name) true }}{{ end }}',
    ...definition.settings.flatMap((setting) => {
      const { name, env, flag, schema } = setting;
      const given = `get $settings "${name}"`;
      // toString would write 10000000 as 1e+07. The kubelet expands $(NAME), and takes $$ for $.
      const text = `${given} | ${schema.type === 'string' ? 'toString' : 'toJson'} | replace "$" "$$"`;
      const packaged = definition.env[env];
      const literal = packaged === undefined ? undefined : formatJson(packaged).replaceAll('{{', '{{ "{{" }}');
      const fallback = definition.imageEnv.includes(env) ? image : literal;
      return [
        // By its key, since false, 0 and "" are values too.
        `{{- if hasKey $settings "${name}" }}`,
        `{{- if hasKey $inEnv "${env}" }}{{ fail "Set settings.${name} or ${env} in env, and not both" }}{{ end }}`,
        `- name: "${env}"`,
        flag ? `  value: {{ ${text} | toJson }}` : `  valueFrom: { secretKeyRef: {{ ${given} | toJson }} }`,
        ...(fallback || missing.includes(setting) ? [`{{- else if not (hasKey $inEnv "${env}") }}`] : []),
        ...(fallback ? [`- name: "${env}"`, `  value: ${fallback}`] : []),
        ...(missing.includes(setting) ? [`{{- fail "Set settings.${name}, which values.yaml describes" }}`] : []),
        '{{- end }}',
      ];
    }),
  ];
}

/** A line break would end a YAML comment. */
function oneLine(text: string): string {
  return text.replace(/\s*[\n\r\u0085\u2028\u2029]\s*/g, ' ');
}
