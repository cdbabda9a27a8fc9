import { useId, type ComponentProps, type ReactNode, type SyntheticEvent } from 'react';
import type { TagInput } from '../api/generated';

/** A form's fields, read by name. */
export class Values {
  private readonly data: FormData;

  constructor(form: HTMLFormElement) {
    this.data = new FormData(form);
  }

  raw(name: string): string {
    return String(this.data.get(name) ?? '');
  }

  text(name: string): string {
    return this.raw(name).trim();
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  checked(name: string): string[] {
    return this.data.getAll(name).map(String);
  }

  has(name: string): boolean {
    return this.data.has(name);
  }

  /** Of a ListField. */
  items(name: string): string[] {
    return [...new Set([...this.checked(name), this.text(`${name}.typed`)])].filter(Boolean);
  }

  /** The end of the chosen day, where the user is. */
  endOfDay(name: string): string | undefined {
    const day = this.optional(name);
    return day && new Date(`${day}T23:59:59`).toISOString();
  }
}

/** From `key` or `key=value`. */
export function pairOf(text: string): TagInput {
  const [key = '', value = null] = text.split(/=(.*)/s).map((part) => part.trim());
  return { key, value };
}

export function onSubmit(handle: (values: Values) => void) {
  return (event: SyntheticEvent<HTMLFormElement>) => {
    event.preventDefault();
    handle(new Values(event.currentTarget));
  };
}

interface Labelled {
  label: string;
  hint?: string | undefined;
}

function Frame({ label, hint, children }: Labelled & { children: (link: object) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** A browser takes years of six digits, which are no dates to JavaScript. */
const LATEST: Partial<Record<string, string>> = { date: '9999-12-30', 'datetime-local': '9999-12-30T23:59' };

export function Field({ label, hint, ...input }: Labelled & ComponentProps<'input'>) {
  return (
    <Frame label={label} hint={hint}>
      {(link) => (
        <input autoComplete="off" spellCheck={false} max={LATEST[input.type ?? '']} {...link} {...input} />
      )}
    </Frame>
  );
}

export function TextArea({ label, hint, ...area }: Labelled & ComponentProps<'textarea'>) {
  return (
    <Frame label={label} hint={hint}>
      {(link) => <textarea rows={3} {...link} {...area} />}
    </Frame>
  );
}

type Options = readonly (readonly [value: string, label: string])[];

export function Select({
  label,
  hint,
  options,
  ...select
}: Labelled & ComponentProps<'select'> & { options: Options }) {
  return (
    <Frame label={label} hint={hint}>
      {(link) => (
        <select {...link} {...select}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Frame>
  );
}

export function Check({ label, ...input }: { label: string } & ComponentProps<'input'>) {
  return (
    <label className="check">
      <input type="checkbox" {...input} />
      {label}
    </label>
  );
}
