/** Names the operator that applied an object. Owned kinds are cached only where they carry it. */
export const MANAGED_BY = 'ballast.dev/managed-by';
