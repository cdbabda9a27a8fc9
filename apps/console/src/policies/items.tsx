import { Badge, type Tone } from '../ui/values';

/** Each apart, since a name may hold a comma. */
export function Items({ items, tone }: { items: readonly string[]; tone?: Tone }) {
  return (
    <div className="row policy-items">
      {items.map((item) => (
        <Badge key={item} tone={tone}>
          {item}
        </Badge>
      ))}
    </div>
  );
}
