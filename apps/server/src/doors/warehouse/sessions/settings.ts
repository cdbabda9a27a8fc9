import { WeirError } from '#lib/errors';

interface Setting {
  readonly initial: string;
  readonly takes: RegExp;
  /** Says what it takes. */
  readonly rule: string;
}

const SETTINGS = new Map<string, Setting>(
  Object.entries({
    ansi_mode: { initial: 'false', takes: /^false$/i, rule: 'Weir has no ANSI mode' },
    autocommit: { initial: 'true', takes: /^true$/i, rule: 'Each statement commits by itself' },
    query_tags: { initial: '', takes: /^.{0,4096}$/s, rule: 'It is at most 4096 characters' },
    statement_timeout: { initial: '0', takes: /^\d{1,9}$/, rule: 'It is a number of seconds' },
    timezone: { initial: 'UTC', takes: /^((Etc\/)?(UTC|GMT)|Z|\+00:00)$/i, rule: 'Weir works in UTC' },
    use_cached_result: { initial: 'false', takes: /^(true|false)$/i, rule: 'It is true or false' },
  }),
);

const SYNONYMS = new Map([
  ['spark.sql.ansi.enabled', 'ansi_mode'],
  ['spark.sql.session.timezone', 'timezone'],
]);

const nameOf = (written: string): string => SYNONYMS.get(written.toLowerCase()) ?? written.toLowerCase();

export const isDriverSetting = (written: string): boolean => SETTINGS.has(nameOf(written));

/** The settings that drivers send. A value that would change results, and that Weir cannot honour, is refused. */
export class DriverSettings {
  readonly values = new Map([...SETTINGS].map(([name, { initial }]) => [name, initial]));

  get timeoutSeconds(): number {
    return Number(this.values.get('statement_timeout'));
  }

  get(written: string): string | undefined {
    return this.values.get(nameOf(written));
  }

  set(written: string, value: string): void {
    const name = nameOf(written);
    const { takes, rule } = SETTINGS.get(name)!;
    if (!takes.test(value)) throw new WeirError('NOT_SUPPORTED', `${name} cannot have this value. ${rule}`);
    this.values.set(name, value);
  }

  /** Drivers also send settings of their own, which are left out. */
  configure(configuration: ReadonlyMap<string, string> = new Map()): void {
    for (const [key, value] of configuration) {
      const name = key.replace(/^set:hiveconf:/, '');
      if (isDriverSetting(name)) this.set(name, value);
    }
  }
}
