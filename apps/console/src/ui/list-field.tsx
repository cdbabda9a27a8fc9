import { Plus, X } from 'lucide-react';
import { useId, useRef, useState, type KeyboardEvent } from 'react';
import './list-field.css';

interface ListFieldProps {
  label: string;
  /** `Values.items` reads it. */
  name: string;
  hint?: string | undefined;
  placeholder?: string;
  defaultValue?: readonly string[] | null | undefined;
  required?: boolean;
}

/** Several values, each of which may hold any character. Enter starts the next, and one still being typed counts too. */
export function ListField({ label, name, hint, placeholder, defaultValue, required }: ListFieldProps) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [items, setItems] = useState(defaultValue ?? []);
  const [typed, setTyped] = useState('');
  const add = () => {
    setItems([...new Set([...items, typed.trim()])]);
    setTyped('');
    input.current?.focus();
  };
  const remove = (item: string) => {
    setItems(items.filter((other) => other !== item));
    input.current?.focus();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.nativeEvent.isComposing || !typed.trim()) return;
    event.preventDefault();
    add();
  };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <div className="list-field">
        {items.map((item) => (
          <span key={item} className="item">
            {item}
            {/* A checkbox, so that the form hears of a removal as of any other edit. */}
            <label title="Remove">
              <input
                type="checkbox"
                name={name}
                value={item}
                aria-label={`Keep ${item}`}
                checked
                onChange={() => remove(item)}
              />
              <X />
            </label>
          </span>
        ))}
        <input
          ref={input}
          id={id}
          name={`${name}.typed`}
          autoComplete="off"
          spellCheck={false}
          aria-describedby={`${id}-hint`}
          placeholder={items.length > 0 ? undefined : placeholder}
          required={required && items.length === 0}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={onKeyDown}
        />
        {typed.trim() && (
          <button type="button" className="icon" aria-label="Add another" title="Add another" onClick={add}>
            <Plus />
          </button>
        )}
      </div>
      <small id={`${id}-hint`}>{hint} Enter adds another.</small>
    </div>
  );
}
