export * from './codes.js';
export * from './did-you-mean.js';
export * from './weir-error.js';
