// Controls for text. A browser's one-line control would take the line breaks out of what is pasted or stored.
import { PasswordInput, Textarea } from '@mantine/core';
import type { ReactNode } from 'react';
import { withLineEnds } from './typed.ts';

export interface Labels {
  label: string;
  description?: string;
  error?: string;
  withAsterisk?: boolean;
  placeholder?: string;
}

interface TextProps extends Labels {
  value: string;
  onChange: (text: string) => void;
}

/** While it holds one line, Enter submits as in any field, and Shift+Enter starts another. */
export function TextBox({ value, onChange, ...labels }: TextProps): ReactNode {
  return (
    <Textarea
      {...labels}
      autosize
      maxRows={10}
      spellCheck={false}
      value={value.replace(/\r\n?/g, '\n')}
      onChange={({ target }) => onChange(withLineEnds(target.value, value))}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || /[\r\n]/.test(value)) return;
        event.preventDefault();
        event.currentTarget.form?.requestSubmit();
      }}
    />
  );
}

/** Only a one-line control can mask its text, so it holds Unicode's pictures of the line breaks. */
const toPictures = (text: string): string => text.replaceAll('\n', '␊').replaceAll('\r', '␍');
const fromPictures = (text: string): string => text.replaceAll('␊', '\n').replaceAll('␍', '\r');

export function SecretBox({ value, onChange, ...labels }: TextProps): ReactNode {
  return (
    <PasswordInput
      {...labels}
      autoComplete="new-password"
      value={toPictures(value)}
      onChange={({ target }) => onChange(fromPictures(target.value))}
      onPaste={(event) => {
        const [input, pasted] = [event.currentTarget, event.clipboardData.getData('text')];
        if (!/[\r\n]/.test(pasted.trim())) return;
        event.preventDefault();
        input.setRangeText(toPictures(pasted), input.selectionStart ?? 0, input.selectionEnd ?? 0, 'end');
        onChange(fromPictures(input.value));
      }}
    />
  );
}
