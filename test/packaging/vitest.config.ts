import { suiteIn } from '../support/suite.js';

export default suiteIn('packaging', { testTimeout: 600_000 });
