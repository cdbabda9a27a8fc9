import { LONG_TESTS } from '../vitest.config.js';
import { suiteIn } from './support/suite.js';

export default suiteIn('.', { include: LONG_TESTS });
