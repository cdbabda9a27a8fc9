// Installs and builds whatever is missing or stale. It needs only Node and npm.
import { bundle } from './bundle.js';
import { compile } from './compile.js';
import { install } from './install.js';

// As npm's `prepare` step it runs inside an install, and must not start another.
if (process.env.npm_lifecycle_event !== 'prepare') install();
compile();
bundle();
