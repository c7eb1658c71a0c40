/**
 * Maps `limit` items at a time, in order. After a failure it waits for running work, then throws the earliest item's
 * error.
 */
export async function mapConcurrent<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
  limit = 4,
): Promise<Result[]> {
  const [waiting, started] = [items.values(), new Array<Promise<Result>>()];
  const worker = async (): Promise<void> => {
    for (const item of waiting) {
      const result = work(item);
      started.push(result);
      await result;
    }
  };
  await Promise.allSettled(Array.from({ length: limit }, worker));
  const results: Result[] = [];
  for (const result of started) results.push(await result);
  return results;
}
