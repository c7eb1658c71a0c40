import { Code, Paper, Radio, SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Side } from '../../src/console/edit-merge.ts';
import { useEditing } from './editing.ts';
import { type FieldPath, startsWith } from './values.ts';
import { yamlOf } from './yaml-box.tsx';

const SIDES: [Side, string][] = [
  ['mine', 'Yours'],
  ['theirs', 'Theirs'],
];

/** A choice for each conflict in a field, but for those `within` the members that show their own. */
export function Conflicts({ path, within = [] }: { path: FieldPath; within?: FieldPath }): ReactNode {
  const { conflicts, choose } = useEditing();
  const own = conflicts.filter(
    (one) => startsWith(one.path, path) && !within.some((step) => one.path[path.length] === step),
  );
  return own.map((conflict) => (
    <Paper
      key={conflict.field}
      className="conflict"
      data-conflict={conflict.field}
      data-open={conflict.choice ? undefined : true}
      withBorder
      p="sm"
    >
      <Radio.Group
        label={`Conflict in ${conflict.field}`}
        description={
          conflict.choice === 'typed'
            ? 'The value that you have typed will be saved.'
            : 'Someone else has changed this too. Choose what to save.'
        }
        value={conflict.choice ?? null}
        onChange={(side) => choose(conflict, side === 'mine' ? 'mine' : 'theirs')}
      >
        <SimpleGrid cols={{ base: 1, sm: 2 }} mt="xs">
          {SIDES.map(([side, owner]) => (
            <Radio
              key={side}
              value={side}
              label={
                <>
                  {owner}: {conflict[side] === undefined ? 'removed' : <Code>{yamlOf(conflict[side]).trimEnd()}</Code>}
                </>
              }
            />
          ))}
        </SimpleGrid>
      </Radio.Group>
    </Paper>
  ));
}
