// Loaded into an operator's process. It answers each message with the memory in use, and does not keep the process alive.
process.on('message', () => {
  gc?.();
  gc?.();
  process.send?.(process.memoryUsage());
});
process.channel?.unref();
