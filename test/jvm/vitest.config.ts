import { suiteIn } from '../support/suite.js';

export default suiteIn('jvm', {
  globalSetup: ['test/jvm/tools/setup.js'],
  testTimeout: 900_000,
  hookTimeout: 600_000,
});
