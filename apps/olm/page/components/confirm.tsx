import { Button, Group, Modal, Stack } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useAction } from '../data/api.ts';
import { ErrorAlert } from './states.tsx';

interface ConfirmProps {
  label: string;
  title: string;
  isDestructive?: boolean;
  run: () => Promise<unknown>;
  onDone?: () => void;
  /** What will happen. */
  children: ReactNode;
}

/** A button that asks first. */
export function Confirm({ label, title, isDestructive, run, onDone, children }: ConfirmProps): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const action = useAction(run, () => {
    close();
    onDone?.();
  });
  const color = isDestructive ? 'red' : undefined;
  return (
    <>
      <Button variant="light" color={color} onClick={open}>
        {label}
      </Button>
      <Modal opened={isOpen} onClose={close} onExitTransitionEnd={action.reset} title={title}>
        <Stack>
          <div>{children}</div>
          <ErrorAlert error={action.error} />
          <Group justify="flex-end">
            <Button variant="default" data-autofocus onClick={close}>
              Cancel
            </Button>
            <Button color={color} loading={action.isPending} onClick={() => action.mutate()}>
              {label}
            </Button>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
