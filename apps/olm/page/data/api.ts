import { formatJson, parseJson } from '@ballast/framework/json';
import {
  useMutation,
  type UseMutationResult,
  useQuery,
  useQueryClient,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import type * as z from 'zod';
import { type Cause, CLUSTER_HEADER, failureSchema } from '../../src/packages/contract.ts';

export type Query = Record<string, string | undefined>;

const TOKEN = 'token';
/** For changes that no watch reports, such as a pod that cannot start. */
const POLL_MS = 5000;

export class RequestError extends Error {
  readonly status: number;
  readonly causes: Cause[];

  constructor(status: number, { message, causes }: z.output<typeof failureSchema>) {
    super(message);
    this.status = status;
    this.causes = causes;
  }
}

/** Moves the token out of the address. A cookie would go to every other server on this machine too. */
export function takeToken(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get(TOKEN);
  if (!token) return false;
  localStorage.setItem(TOKEN, token);
  history.replaceState(null, '', location.pathname + location.search);
  return true;
}

/** Each part stays one segment of the path. */
export function pathOf(parts: readonly string[], query: Query = {}): string {
  const search = new URLSearchParams(
    Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : [])),
  ).toString();
  return `/${parts.map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}

/** The cluster that this page has shown. */
let cluster: string | null = null;

async function send(path: string, init: RequestInit): Promise<Response> {
  const headers = {
    authorization: `Bearer ${localStorage.getItem(TOKEN) ?? ''}`,
    'content-type': 'application/json',
    ...(cluster && { [CLUSTER_HEADER]: cluster }),
  };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch((cause: unknown) => {
    // On the same port, the new tab's token reaches this one. Loading an address here would drop unsaved edits.
    const advice = `Run \`olm console --port ${location.port}\` for the same cluster, and open its address in a new tab. This tab then works again, and keeps your edits.`;
    throw new Error(`The console does not answer. ${advice}`, { cause });
  });
  cluster ??= response.headers.get(CLUSTER_HEADER);
  if (!response.ok) throw new RequestError(response.status, failureSchema.parse(await response.json()));
  return response;
}

export async function write(method: 'POST' | 'PUT' | 'DELETE', path: string, body?: object): Promise<unknown> {
  return parseJson(await (await send(path, { method, body: body && formatJson(body) })).text());
}

export async function read<Schema extends z.ZodType>(
  schema: Schema,
  path: string,
  signal?: AbortSignal,
): Promise<z.output<Schema>> {
  return schema.parse(parseJson(await (await send(path, { signal })).text()));
}

/** A `live` query is fetched again whenever the cluster changes. */
export function useGet<Schema extends z.ZodType>(
  schema: Schema,
  path: string,
  { live = false, enabled = true, staleTime = 0 } = {},
): UseQueryResult<z.output<Schema>> {
  return useQuery({
    queryKey: [live ? 'live' : 'still', path],
    queryFn: ({ signal }) => read(schema, path, signal),
    refetchInterval: live && POLL_MS,
    refetchOnWindowFocus: live,
    enabled,
    staleTime,
  });
}

type Action<Input> = Pick<UseMutationResult<unknown, Error, Input>, 'error' | 'isPending' | 'isSuccess' | 'reset'> & {
  mutate: (input: Input) => void;
};

/** A write that is sent once: `mutate` does nothing while it runs, nor after it has succeeded, until `reset`. */
export function useAction<Input = void>(
  run: (input: Input) => Promise<unknown>,
  onSuccess?: (result: unknown) => void,
): Action<Input> {
  const queries = useQueryClient();
  // The second click of a double click can come before React has drawn the button as busy.
  const isSent = useRef(false);
  const { error, isPending, isSuccess, mutate, reset } = useMutation({
    mutationFn: run,
    onSuccess(result) {
      onSuccess?.(result);
      void queries.invalidateQueries({ queryKey: ['live'] });
    },
    onError() {
      isSent.current = false;
    },
  });
  return {
    error,
    isPending,
    isSuccess,
    mutate(input) {
      if (isSent.current) return;
      isSent.current = true;
      mutate(input);
    },
    reset() {
      isSent.current = false;
      reset();
    },
  };
}

/** Watches for changes only while the tab is visible, since a browser allows only six connections to a host. */
export function useChanges(query: Query): void {
  const [queries, path] = [useQueryClient(), pathOf(['changes'], query)];
  useEffect(() => {
    let ending = new AbortController();
    const follow = (): void => {
      ending.abort();
      if (document.hidden) return;
      const { signal } = (ending = new AbortController());
      const refetch = new WritableStream<Uint8Array>({
        write: () => queries.invalidateQueries({ queryKey: ['live'] }),
      });
      // Polling goes on without it, and reports a failure.
      send(path, { signal })
        .then(({ body }) => body?.pipeTo(refetch))
        .catch(() => {});
    };
    follow();
    document.addEventListener('visibilitychange', follow);
    return () => {
      document.removeEventListener('visibilitychange', follow);
      ending.abort();
    };
  }, [queries, path]);
}
