import { Button, Group, Switch } from '@mantine/core';
import { type ReactNode, useRef } from 'react';
import { Hint } from '../components/layout.tsx';
import type { Labels } from './text-controls.tsx';

interface ToggleProps extends Labels {
  value: unknown;
  /** The schema's default. */
  fallback: unknown;
  onChange: (value: boolean | undefined) => void;
}

const MIDWAY = { thumb: { insetInlineStart: 'calc(50% - var(--switch-thumb-size) / 2)' } };

/** A switch that is not set is not off: the operator may take it as on. */
export function Toggle({ value, fallback, onChange, withAsterisk, ...labels }: ToggleProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [isSet, shown] = [typeof value === 'boolean', value ?? fallback];
  const isKnown = typeof shown === 'boolean';
  const word = shown === true ? 'On' : 'Off';
  const state = isSet ? word : isKnown ? `Default (${word.toLowerCase()})` : 'Not set';
  const unset = (): void => {
    onChange(undefined);
    input.current?.focus();
  };
  return (
    <Group className="switch" gap="xs" align="flex-start" justify="space-between" wrap="nowrap">
      <Switch
        {...labels}
        ref={input}
        aria-invalid={labels.error !== undefined}
        aria-description={isSet ? undefined : state}
        styles={isKnown ? undefined : MIDWAY}
        checked={shown === true}
        onChange={({ target }) => onChange(target.checked)}
      />
      <Group gap="xs" wrap="nowrap" flex="none" h={22}>
        <Hint>{state}</Hint>
        {isSet && !withAsterisk && (
          <Button size="compact-xs" variant="default" aria-label={`Unset ${labels.label}`} onClick={unset}>
            Unset
          </Button>
        )}
      </Group>
    </Group>
  );
}
