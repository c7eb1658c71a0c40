/** The text under one key of a Secret, or nothing if either is missing. */
export function secretText(secret: { data?: Record<string, string> } | undefined, key: string): string {
  return Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
}

/** A Secret's `data`, from texts. */
export function secretData(texts: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
}
