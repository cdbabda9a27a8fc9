import { X } from 'lucide-react';
import { Explained } from './explained';
import { withLocalTimes } from './format';
import { dismiss, notices } from './notices';
import { useStore } from './store';

export function NoticeBoard() {
  return (
    <div className="notices" role="status">
      {useStore(notices).map(({ id, tone, text, error }) => (
        <div key={id} className={`callout ${tone}`}>
          <div>{error ? <Explained error={error} /> : withLocalTimes(text)}</div>
          <button className="icon" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
