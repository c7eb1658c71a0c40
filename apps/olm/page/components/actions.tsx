// A page's buttons. One that the user has no right to is disabled, and the reason stands in words.
import { Button } from '@mantine/core';
import { type ReactNode, useId } from 'react';
import { Link } from 'wouter';
import type { Need } from '../../src/packages/contract.ts';
import { useAccess, useRefusal } from '../data/access.ts';
import { type Dialog, useDialog } from './dialog.tsx';
import { Hint } from './layout.tsx';

export type Action = { label: string; needs: Need[]; isDestructive?: boolean } & (
  { href: string } | { dialog: Dialog }
);

export function useActions(actions: Action[]): { buttons: ReactNode; refusals: ReactNode } {
  const [id, reason] = [useId(), useRefusal(actions.flatMap(({ needs }) => needs))];
  return {
    buttons: actions.map((action, index) => (
      <ActionButton key={`${index} ${action.label}`} action={action} reasonId={id} />
    )),
    refusals: reason && <Hint id={id}>{reason}</Hint>,
  };
}

function ActionButton({ action, reasonId }: { action: Action; reasonId: string }): ReactNode {
  const [{ open }, { isAllowed, refusal }] = [useDialog(), useAccess(action.needs)];
  const common = { children: action.label, miw: 'max-content' };
  if (!isAllowed) return <Button {...common} disabled aria-describedby={refusal && reasonId} />;
  if ('href' in action) return <Button {...common} component={Link} href={action.href} />;
  return (
    <Button
      {...common}
      variant="light"
      color={action.isDestructive ? 'red' : undefined}
      onClick={() => open(action.dialog)}
    />
  );
}
