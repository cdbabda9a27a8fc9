import { Explained, type ExplainedProps } from './explained';
import { Callout } from './states';

export type { Remedies } from './explained';

export function ErrorNote({ error, remedies }: Omit<ExplainedProps, 'error'> & { error: Error | null }) {
  if (!error) return null;
  return (
    <Callout tone="danger">
      <Explained error={error} remedies={remedies} />
    </Callout>
  );
}
