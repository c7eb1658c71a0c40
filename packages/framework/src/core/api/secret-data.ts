/** The text under one key of a Secret. It is `""` if the key or the Secret is missing. */
export function secretText(secret: { data?: Record<string, string> } | undefined, key: string): string {
  return Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
}

/** A Secret's `data`: each text in base64. */
export function secretData(texts: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
}
