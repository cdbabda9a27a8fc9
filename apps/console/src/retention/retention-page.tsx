import { useParams } from '../shell/address';
import { Page } from '../ui/page';
import { ErasurePage } from './erasure-page';
import { Erasures } from './erasures';
import { AllHolds } from './holds';
import { Jobs } from './jobs';

export function RetentionPage() {
  const [{ erasure }] = useParams();
  if (erasure) return <ErasurePage id={erasure} />;
  return (
    <Page
      title="Retention"
      about="Rules, holds and floors are set on the Retention tab of each table, schema and catalog."
    >
      <AllHolds />
      <Erasures />
      <Jobs />
    </Page>
  );
}
