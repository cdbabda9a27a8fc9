import { useParams } from '../shell/address';
import { Page } from '../ui/page';
import { ErasurePage } from './erasure-page';
import { Erasures } from './erasures';
import { Jobs } from './jobs';

export function RetentionPage() {
  const [{ erasure }] = useParams();
  if (erasure) return <ErasurePage id={erasure} />;
  return (
    <Page
      title="Retention"
      about="Timelines, holds and floors are on the Retention tab of each table, schema and catalog."
    >
      <Erasures />
      <Jobs />
    </Page>
  );
}
