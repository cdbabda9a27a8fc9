import { Page } from '../ui/page';
import { Jobs } from './jobs';

export function RetentionPage() {
  return (
    <Page
      title="Retention"
      about="Timelines, holds and floors are on the Retention tab of each table, schema and catalog."
    >
      <Jobs />
    </Page>
  );
}
