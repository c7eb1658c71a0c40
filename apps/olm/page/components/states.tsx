// Loading, error and empty states.
import { Alert, type AlertProps, Button, Paper, Skeleton, Stack, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { RequestError } from '../data/api.ts';
import { Heading, Hint } from './layout.tsx';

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
        <span>{error.message}</span>
        {children}
      </Stack>
    </Alert>
  );
}

/** Shows nothing without a `text`. */
export function Notice({ text, color = 'orange', ...props }: AlertProps & { text: string | undefined }): ReactNode {
  return text ? <Alert color={color} children={text} {...props} /> : null;
}

/** A query with no data forgets its error while it tries again, and the page would flicker with each poll. */
function useLastError({ error, isPending, errorUpdateCount }: UseQueryResult): Error | null {
  const [last, remember] = useState(error);
  if (error && error !== last) remember(error);
  return error ?? (isPending && errorUpdateCount > 0 ? last : null);
}

export function useHasFailedWith(result: UseQueryResult, ...statuses: number[]): boolean {
  const error = useLastError(result);
  return error instanceof RequestError && statuses.includes(error.status);
}

interface LoadedProps<T> {
  result: UseQueryResult<T>;
  /** The page's heading while there is no data to give it one. */
  title?: string;
  /** Keeps the last data even of what is gone or refused, so that an open form is not lost. */
  keepsData?: boolean;
  children: (data: T) => ReactNode;
}

/** If a refetch fails, the last data stays below the error, unless the answer was that it is gone or refused. */
export function Loaded<T>({ result, title, keepsData, children }: LoadedProps<T>): ReactNode {
  const error = useLastError(result);
  const data = useHasFailedWith(result, 403, 404) && !keepsData ? undefined : result.data;
  if (result.isPending && !error)
    return (
      <Stack role="status" aria-label="Loading">
        {[40, 80, 80].map((height, index) => (
          <Skeleton key={index} height={height} />
        ))}
      </Stack>
    );
  return (
    <Stack>
      {data === undefined && title && <Heading title={title} />}
      <ErrorAlert error={error}>
        {data !== undefined && <span>What follows is as it was last read, and may be out of date.</span>}
        <Button size="xs" variant="default" onClick={() => void result.refetch()}>
          Try again
        </Button>
      </ErrorAlert>
      {data !== undefined && children(data)}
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

/** For a list that was refused. */
export function OtherNamespace({ result }: { result: UseQueryResult }): ReactNode {
  return useHasFailedWith(result, 403) && <Hint>Choose one of your own namespaces at the top of the page.</Hint>;
}
