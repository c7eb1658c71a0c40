export { catalogObjectsOf } from './packaging/bundle.ts';
export { bundleImage, catalogImage, operatorImage } from './packaging/images.ts';
export { manifestsOf } from './packaging/manifests.ts';
export { readProgram } from './packaging/program.ts';
