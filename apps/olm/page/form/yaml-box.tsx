import { formatDocuments } from '@ballast/framework/yaml';
import { Textarea, type TextareaProps } from '@mantine/core';
import type { ReactNode } from 'react';

export const yamlOf = (value: unknown): string =>
  value === undefined ? '' : formatDocuments([value]).replace(/^---\n/, '');

export function YamlBox(props: TextareaProps): ReactNode {
  return (
    <Textarea
      autosize
      minRows={2}
      maxRows={12}
      spellCheck={false}
      wrap="off"
      placeholder="YAML"
      styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)', fontSize: 13 } }}
      {...props}
    />
  );
}
