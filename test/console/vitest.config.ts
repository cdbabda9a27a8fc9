import { suiteIn } from '../support/suite.js';

export default suiteIn('console', { fileParallelism: false, expect: { poll: { timeout: 20_000 } } });
