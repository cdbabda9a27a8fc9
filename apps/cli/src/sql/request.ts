/** The catalog and schema that short names are looked up in. */
export interface NameContext {
  readonly catalog?: string;
  readonly schema?: string;
}

export interface SqlRequest extends NameContext {
  readonly sql: string;
}
