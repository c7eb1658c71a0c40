/** A kind's name in every version, such as `Widget.example.com`, or `Pod` in the core group. */
export function groupKindOf({ kind, group }: { kind: string; group: string }): string {
  return group ? `${kind}.${group}` : kind;
}
