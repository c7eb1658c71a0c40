// Loading, error and empty states.
import { Alert, type AlertProps, Button, Paper, Skeleton, Stack, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { RequestError } from '../data/api.ts';

const TITLES: Record<number, string> = {
  401: 'Not signed in',
  403: 'You do not have the right',
  404: 'Not found',
  409: 'Conflict',
  422: 'Refused',
};

export function ErrorAlert({ error, children }: { error: Error | null; children?: ReactNode }): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" title={(error instanceof RequestError && TITLES[error.status]) || 'That did not work'}>
      <Stack gap="xs" align="flex-start">
        {error.message}
        {children}
      </Stack>
    </Alert>
  );
}

/** Shows nothing without a `text`. */
export function Notice({ text, color = 'orange', ...props }: AlertProps & { text: string | undefined }): ReactNode {
  return text ? <Alert color={color} children={text} {...props} /> : null;
}

interface LoadedProps<T> {
  result: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}

/** If a refetch fails, the last data stays below the error, so that no open form is lost. */
export function Loaded<T>({ result, children }: LoadedProps<T>): ReactNode {
  if (result.isPending)
    return (
      <Stack role="status" aria-label="Loading">
        {[40, 80, 80].map((height, index) => (
          <Skeleton key={index} height={height} />
        ))}
      </Stack>
    );
  return (
    <Stack>
      <ErrorAlert error={result.error}>
        <Button size="xs" variant="default" onClick={() => void result.refetch()}>
          Try again
        </Button>
      </ErrorAlert>
      {result.data !== undefined && children(result.data)}
    </Stack>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <Paper withBorder p="xl">
      <Stack align="center" gap="xs" ta="center" c="dimmed" py="lg">
        <Text fw={600} size="lg">
          {title}
        </Text>
        {children}
      </Stack>
    </Paper>
  );
}
