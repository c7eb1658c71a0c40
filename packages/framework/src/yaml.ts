// Reading, as kubectl does.
export { ReadBudget, ReadLimitError, type ReadLimits, YAML_LIMITS } from './core/yaml/budget.ts';
export { parseJsonWithin } from './core/yaml/json-stream.ts';
export { parseDocuments, YamlError } from './core/yaml/read.ts';

// Writing.
export { formatConfig, formatDocuments } from './core/yaml/write.ts';
