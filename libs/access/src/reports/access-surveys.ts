import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { loadWorld, Oversight } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { formatName } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import { isUnder, type Securable, type TagCondition } from '#lib/policy';
import { ReadPaths, type World } from '#lib/policy-files';
import type { Target } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { knowledgeIn, type Knowledge } from './access-knowledge.js';
import { gapsAt } from './access-report.js';
import { SurveyRows, type ReadableInfo, type TagReaderInfo } from './survey-rows.js';
import { Pacer, Survey } from './survey.js';
import { taggedIn, type Tagged } from './tagged.js';

export interface SurveyScope {
  /** A catalog or a schema. Default: all that the caller manages or audits. */
  readonly within?: Target | undefined;
  readonly asOf?: Date | undefined;
}

interface Setting {
  readonly today: World;
  /** That of the time asked about. */
  readonly world: World;
  readonly knows: Knowledge;
  /** The tables, views and volumes that the report covers. */
  readonly objects: readonly Securable[];
  readonly warnings: readonly string[];
  readonly pacer: Pacer;
}

const ACTION = 'SHOW ACCESS';
const READABLE = new Set(['TABLE', 'VIEW', 'VOLUME']);
const ONLY_A_PART = 'The report covers only the objects on which you hold MANAGE or READ AUDIT.';
const TAGGED_OUTSIDE =
  "A view here reads a table that the report does not cover, and which may have the tag. That table's report lists the view's readers.";

/** Lists who can read what across tables, now or at a past time, as far as the caller holds MANAGE or READ AUDIT now. */
@Injectable()
export class AccessSurveys {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly oversight: Oversight,
  ) {}

  /** A tag on a table, a view or a container counts for every column. */
  async toTag(caller: Caller, tag: TagCondition, scope: SurveyScope = {}): Promise<Survey<TagReaderInfo>> {
    const { today, world, knows, objects, warnings, pacer } = await this.settingOf(caller, scope);
    // The tag may have had another name then.
    const id = today.named('TAG', [tag.key])?.id;
    const keys = [tag.key.toLowerCase(), ...(id && world.has(id) ? [world.object(id).name] : [])];
    const matches = ({ key, value }: TagCondition): boolean =>
      keys.includes(key) && (tag.value === null || value === tag.value);
    const found = new Map<Securable, Tagged>();
    const covered = new Set(objects.map((object) => object.id));
    const mayHaveTag = (table: string): boolean =>
      !covered.has(table) &&
      (!knows.oversees(table) || taggedIn(world, world.object(table), matches) !== undefined);
    let readsOutside = false;
    for (const object of objects) {
      const tagged = taggedIn(world, object, matches);
      if (tagged) found.set(object, tagged);
      readsOutside ||= object.kind === 'VIEW' && world.tablesBehind(object.id).some(mayHaveTag);
      if (pacer.isDue) await pacer.pause();
    }
    const unused = `Nothing that the report covers has the tag ${formatName([tag.key])}${tag.value === null ? '' : ' with that value'}.`;
    const rows = new SurveyRows(world, new ReadPaths(world, world.roster.people, scope.asOf), knows);
    return new Survey(
      [...warnings, ...(found.size > 0 ? [] : [unused]), ...(readsOutside ? [TAGGED_OUTSIDE] : [])],
      [...found.keys()],
      (object) => rows.tagged(object, found.get(object)!),
      pacer,
    );
  }

  /** A group stands for someone who is in it and in nothing else. */
  async forPrincipal(caller: Caller, name: string, scope: SurveyScope = {}): Promise<Survey<ReadableInfo>> {
    const { today, world, knows, objects, warnings, pacer } = await this.settingOf(caller, scope);
    const current = today.roster.named(name);
    const person = (current && world.roster.get(current.id)) ?? world.roster.named(name);
    if (!person && !current)
      throw new WeirError(
        'NOT_FOUND',
        `There ${scope.asOf ? 'was' : 'is'} no principal named ${formatName([name])}`,
      );
    const rows = new SurveyRows(world, new ReadPaths(world, person ? [person] : [], scope.asOf), knows);
    const why = person ? `${scope.asOf ? 'was' : 'is'} disabled` : 'did not exist yet';
    return new Survey(
      person?.active ? warnings : [...warnings, `${formatName([name])} ${why}.`],
      person?.active ? objects : [],
      (object) => rows.readable(object),
      pacer,
    );
  }

  private async settingOf(caller: Caller, { within, asOf }: SurveyScope): Promise<Setting> {
    if (within && within.kind !== 'CATALOG' && within.kind !== 'SCHEMA')
      throw new WeirError('INVALID_ARGUMENT', 'A report can be limited to a catalog or a schema only');
    const { database, oversight } = this;
    const { asker, container, isWhole, today, world, gaps } = await this.gatekeeper.read(
      caller,
      ACTION,
      async (subject) => {
        const auditsAll = await oversight.auditsAll(subject);
        const named = within && (await oversight.require(subject, within)).securable;
        if (
          !named &&
          !auditsAll &&
          !(await oversight.ownAccesses(subject)).some((each) => each.manages || each.audits)
        )
          throw new WeirError(
            'PERMISSION_DENIED',
            `${subject.name} holds neither MANAGE nor READ AUDIT on anything`,
          );
        const now = await loadWorld(database);
        return {
          asker: subject,
          container: named,
          isWhole: auditsAll || named !== undefined,
          today: now,
          world: asOf ? await database.readAsOf(asOf, () => loadWorld(database)) : now,
          gaps: asOf ? await gapsAt(database, asOf) : [],
        };
      },
    );

    const [knows, pacer] = [knowledgeIn(asker, world, today), new Pacer(caller.signal)];
    const objects: Securable[] = [];
    let isPart = !isWhole;
    for (const { id, kind } of world.state.objects) {
      if (pacer.isDue) await pacer.pause();
      if (!READABLE.has(kind) || (container && !isUnder(world.object(id), container.id))) continue;
      if (knows.oversees(id)) objects.push(world.object(id));
      else isPart = true;
    }
    return { today, world, knows, objects, pacer, warnings: [...(isPart ? [ONLY_A_PART] : []), ...gaps] };
  }
}
