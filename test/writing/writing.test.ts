// One test file, because starting a server costs more than most of these cases.
import { describe } from 'vitest';
import './server.fixture.js';

describe('statements', async () => void (await import('./statements.cases.js')));
describe('governed writes', async () => void (await import('./governed.cases.js')));
describe('managed tables', async () => void (await import('./managed.cases.js')));
