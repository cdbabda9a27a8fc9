import type { ColumnUse } from '#lib/sql';
import type { Evidence } from '../edges/edge.js';
import type { LineageNode, VisibleNodes } from './visibility.js';
import type { Step } from './walk.js';

/** An edge as one caller may know it. What belongs to a hidden end is null. */
export interface LineageEdge {
  readonly source: LineageNode;
  readonly target: LineageNode;
  readonly depth: number;
  readonly evidence: Evidence;
  readonly sourceColumn: string | null;
  readonly targetColumn: string | null;
  readonly use: ColumnUse | null;
  readonly sourceVersion: number | null;
  readonly targetVersion: number | null;
  /** Set where the edge stands for several micro-batches of a stream. The other two versions are then the first one's. */
  readonly lastSourceVersion: number | null;
  readonly lastTargetVersion: number | null;
  /** A version was not reported, and was worked out from the times of commits. */
  readonly versionsInferred: boolean;
  readonly job: string | null;
  readonly reportedBy: string | null;
  readonly time: Date | null;
}

export function edgeOf(step: Step, depth: number, visible: VisibleNodes): LineageEdge {
  const { sourceId, targetId, sourceColumn, targetColumn } = step;
  const [source, target] = [visible.node(sourceId), visible.node(targetId)];
  const seesTarget = target.kind !== 'HIDDEN';
  return {
    source,
    target,
    depth,
    evidence: step.evidence,
    sourceColumn: sourceColumn ? visible.column(sourceId, sourceColumn) : null,
    targetColumn: targetColumn ? visible.column(targetId, targetColumn) : null,
    use: step.use ?? null,
    sourceVersion: source.kind === 'HIDDEN' ? null : step.sourceVersion,
    targetVersion: seesTarget ? step.targetVersion : null,
    lastSourceVersion: source.kind === 'HIDDEN' ? null : (step.last?.sourceVersion ?? null),
    lastTargetVersion: seesTarget ? (step.last?.targetVersion ?? null) : null,
    versionsInferred: step.inferred ?? false,
    job: seesTarget ? step.job : null,
    reportedBy: seesTarget ? step.reportedBy : null,
    time: seesTarget ? new Date(step.at) : null,
  };
}
