import { reportFailure } from './output/messages.js';
import { createProgram } from './program.js';

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') reportFailure(error);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
});

try {
  await createProgram().parseAsync();
} catch (error) {
  reportFailure(error);
  // A start that failed halfway may have left handles open.
  process.stdout.write('', () => process.exit(1));
}
