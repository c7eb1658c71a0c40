// For browsers, which cannot load the main entry.
export { formatJson, parseJson } from './core/values/json-text.ts';
export { fieldsOf, isRecord, itemsOf, memberOf } from './core/values/json.ts';
