import { suiteIn } from '../support/suite.js';

export default suiteIn('engines', { globalSetup: ['test/engines/tools/setup.js'] });
