import { suiteIn } from '../support/suite.js';

export default suiteIn('faults', { fileParallelism: false, hookTimeout: 300_000 });
