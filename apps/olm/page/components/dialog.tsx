// A dialog keeps the props that it opened with. The page behind it is live, and must not change what it acts on.
import { Button, Group, Loader, Modal, Stack } from '@mantine/core';
import { useIsMutating } from '@tanstack/react-query';
import { createContext, type ReactNode, use, useEffect, useMemo, useState } from 'react';
import { useLocation } from 'wouter';
import { useAction } from '../data/api.ts';
import { ErrorAlert } from './states.tsx';

export interface Dialog {
  title: string;
  isWide?: boolean;
  content: ReactNode;
}

interface Controls {
  open: (dialog: Dialog) => void;
  close: () => void;
}

const DialogContext = createContext<Controls>({ open: () => {}, close: () => {} });
export const useDialog = (): Controls => use(DialogContext);

export function DialogHost({ children }: { children: ReactNode }): ReactNode {
  const [shown, show] = useState<Dialog & { opener: Element | null }>();
  const [path] = useLocation();
  // A write that has been sent cannot be called off, and its error would be lost with the dialog.
  const isWriting = useIsMutating() > 0;
  const controls = useMemo<Controls>(
    () => ({ open: (dialog) => show({ ...dialog, opener: document.activeElement }), close: () => show(undefined) }),
    [],
  );
  useEffect(() => controls.close, [controls, path]);
  useEffect(() => shown && (() => returnFocusTo(shown.opener)), [shown]);
  return (
    <DialogContext value={controls}>
      {children}
      {shown && (
        <Modal.Root
          opened
          onClose={() => isWriting || controls.close()}
          closeOnClickOutside={false}
          size={shown.isWide ? 960 : 'lg'}
          returnFocus={false}
        >
          <Modal.Overlay />
          <Modal.Content>
            <Modal.Header role="none">
              <Modal.Title fw={600}>{shown.title}</Modal.Title>
              <Modal.CloseButton aria-label="Close" />
            </Modal.Header>
            <Modal.Body pb={0}>
              <Stack>{shown.content}</Stack>
            </Modal.Body>
          </Modal.Content>
        </Modal.Root>
      )}
    </DialogContext>
  );
}

function returnFocusTo(opener: Element | null): void {
  if (opener instanceof HTMLElement || opener instanceof SVGElement) opener.focus();
  if (document.activeElement === document.body) document.querySelector('h1')?.focus();
}

interface SubmitProps {
  label: string;
  isDestructive?: boolean;
  /** False while the user cannot yet see what it does, or it would be refused. */
  isReady?: boolean;
  run: () => Promise<unknown>;
  onDone?: (result: unknown) => void;
  /** Reads again what the user was shown, since that may be what has changed. */
  onFailure?: () => unknown;
}

/** A button that writes, once, and its error. */
export function Submit(props: SubmitProps & { children?: ReactNode }): ReactNode {
  const { label, isDestructive, isReady = true, run, onDone, onFailure, children } = props;
  const action = useAction(
    () =>
      run().catch((error: unknown) => {
        onFailure?.();
        throw error;
      }),
    onDone,
  );
  const isBusy = action.isPending || action.isSuccess;
  return (
    <>
      <ErrorAlert error={action.error} />
      <Group justify="flex-end">
        {children}
        <Button
          color={isDestructive ? 'red.9' : undefined}
          // A disabled button would lose the focus, so one that has been pressed only looks it.
          disabled={!isReady && !isBusy && !action.error}
          data-disabled={!isReady || isBusy || undefined}
          aria-disabled={!isReady || isBusy}
          leftSection={isBusy && <Loader size="xs" />}
          onClick={() => isReady && action.mutate()}
        >
          {label}
        </Button>
      </Group>
    </>
  );
}

/** The foot of a dialog. */
export function Confirm({ onDone, ...props }: SubmitProps): ReactNode {
  const [{ close }, isWriting] = [useDialog(), useIsMutating() > 0];
  return (
    <Stack pos="sticky" bottom={0} py="md" bg="var(--mantine-color-body)">
      <Submit
        {...props}
        onDone={(result) => {
          close();
          onDone?.(result);
        }}
      >
        <Button variant="default" data-autofocus disabled={isWriting} onClick={close}>
          Cancel
        </Button>
      </Submit>
    </Stack>
  );
}
