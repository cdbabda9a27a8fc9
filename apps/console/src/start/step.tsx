import { Check } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import './step.css';

interface StepProps {
  title: string;
  about: string;
  isDone: boolean;
  /** Nothing, while the step waits for an earlier one. */
  children?: ReactNode;
}

export function Step({ title, about, isDone, children }: StepProps) {
  const id = useId();
  return (
    <li className="card step">
      <span className={isDone ? 'marker done' : 'marker'}>
        {isDone && <Check role="img" aria-label="Done" />}
      </span>
      <section aria-labelledby={id}>
        <h2 id={id}>{title}</h2>
        <p className="muted">{about}</p>
        {children && <div className="row">{children}</div>}
      </section>
    </li>
  );
}
