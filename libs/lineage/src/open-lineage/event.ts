import { z } from 'zod';
import { WeirError } from '#lib/errors';

const MOST_DATASETS = 1000;

const name = z.string().max(2000);
const identity = z.object({ namespace: name, name: name.min(1) });
/** Producers differ in their facets, and one that is not as expected must not cost the event. */
const facet = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

const inputField = identity.extend({
  field: name,
  transformations: z
    .array(
      z.object({
        type: z.string(),
        subtype: z.string().nullish(),
        description: facet(z.string()),
        masking: facet(z.boolean()),
      }),
    )
    .nullish(),
});

const dataset = identity.extend({
  facets: facet(
    z.object({
      symlinks: facet(z.object({ identifiers: z.array(identity.extend({ type: z.string() })) })),
      version: facet(z.object({ datasetVersion: z.union([z.string(), z.number()]) })),
      columnLineage: facet(
        z.object({
          fields: z.record(
            z.string(),
            z.object({ inputFields: z.array(inputField), transformationType: z.string().nullish() }),
          ),
          dataset: z.array(inputField).nullish(),
        }),
      ),
    }),
  ),
});

const time = z.iso
  .datetime({ offset: true, local: true })
  .transform((text) => Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(text) ? text : `${text}Z`))
  .pipe(z.number().min(0).max(Date.UTC(9999, 0)));

const EVENT = z.object({
  eventType: z.enum(['START', 'RUNNING', 'COMPLETE', 'ABORT', 'FAIL', 'OTHER']).nullish(),
  eventTime: time,
  /** Absent in a job event, which says what a job does whenever it runs. */
  run: z.object({ runId: name.min(1) }).nullish(),
  job: identity.extend({
    facets: facet(z.object({ jobType: facet(z.object({ processingType: z.string() })) })),
  }),
  inputs: z.array(dataset).max(MOST_DATASETS).nullish(),
  outputs: z.array(dataset).max(MOST_DATASETS).nullish(),
});

const DATASET_EVENT = z.object({ eventTime: time, dataset: identity, job: z.null().optional() });

export type LineageEvent = z.infer<typeof EVENT>;
export type EventDataset = z.infer<typeof dataset>;
export type InputField = z.infer<typeof inputField>;

/** Undefined for a dataset event, which holds no lineage. */
export function parseEvent(body: unknown): LineageEvent | undefined {
  if (DATASET_EVENT.safeParse(body).success) return undefined;
  const { data, error } = EVENT.safeParse(body);
  if (data) return data;
  const [issue] = error.issues;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `This is not an OpenLineage event: ${issue?.path.join('.') || 'the body'}: ${issue?.message}`,
  );
}
