export {
  BUNDLE_LIMITS,
  bundleAnnotations,
  type BundleObjects,
  bundleObjectsOf,
  type BundlePlace,
  checkCsvSize,
  CSV_LIMITS,
  formatBundle,
  MANIFESTS_FOLDER,
  mayHoldObjects,
  objectsAmong,
  parseBundleObjects,
} from './bundle.ts';
export {
  CATALOG_FOLDER,
  CATALOG_FOLDER_LABEL,
  type CatalogObject,
  catalogObjectSchema,
  type ChannelEntry,
  GLOBAL_CATALOG_NAMESPACE,
  type Property,
  PROPERTY_VALUES,
  propertySchema,
} from './catalog.ts';
export { CatalogSource } from './resources/catalog-source.ts';
export { ClusterServiceVersion, COPIED_FROM, type RequirementStatus } from './resources/cluster-service-version.ts';
export { InstallPlan, type PlanStep } from './resources/install-plan.ts';
export { OLMConfig } from './resources/olm-config.ts';
export { OperatorCondition, OperatorConditionV1 } from './resources/operator-condition.ts';
export { OperatorGroup, OperatorGroupV1alpha2 } from './resources/operator-group.ts';
export { Operator } from './resources/operator.ts';
export { Subscription } from './resources/subscription.ts';
