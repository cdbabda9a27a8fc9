import type { Plan } from '#lib/policy-files';
import { printable } from '../output/printable.js';
import type { PlanFlags } from './command.js';
import { outlineOf, summaryOf, type Part } from './outline.js';
import { jsonOf, textOf } from './words.js';

/** GitHub takes 65,536 characters in a comment. */
const MAX_MARKDOWN_LENGTH = 60_000;
const MAX_QUOTED_LENGTH = 1000;
const MAX_DETAILS = 20;
const MAX_NAMES = { text: 100, markdown: 40 };

export function renderPlan(folder: string, plan: Plan, format: PlanFlags['format']): string {
  if (format === 'json') return jsonOf(plan);
  if (format === 'markdown') return markdownOf(folder, plan);
  const lines = outlineOf(folder, plan, String, MAX_NAMES.text).flatMap((part) => [
    part.title,
    ...('items' in part
      ? part.items.flatMap(({ head, details }) => [head, ...details.map((line) => `    ${line}`)])
      : part.lines
    ).map((line) => `  ${line}`),
    '',
  ]);
  return textOf([...lines, summaryOf(plan)]);
}

function shortLine(text: string): string {
  return printable(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

/** Inside a code span nothing is markup, a link or a mention. */
function code(text: string): string {
  const line = shortLine(text);
  const fence = '`'.repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)));
  return fence.length > 1 || line.trim() !== line || line === ''
    ? `${fence} ${line} ${fence}`
    : `\`${line}\``;
}

function markdownOf(folder: string, plan: Plan): string {
  const parts = outlineOf(folder, plan, code, MAX_NAMES.markdown);
  let text = `## Policy plan${plan.folder === null ? '' : ` for ${code(plan.folder)}`}\n\n**${summaryOf(plan)}**\n`;
  for (const [index, part] of parts.entries()) {
    // Each part may take half of what is left, so that none crowds out those after it.
    const room = (MAX_MARKDOWN_LENGTH - text.length) / (index === parts.length - 1 ? 1 : 2);
    text += `\n### ${part.title}\n\n${markdownPart(part, room)}`;
  }
  return text;
}

function markdownPart(part: Part, room: number): string {
  // Every verbatim line begins with a sign, so none can close the fence.
  const blocks =
    'lines' in part
      ? part.lines.map((line) => `${shortLine(line)}\n`)
      : part.items.map(({ head, details }) => {
          const more = details.length > MAX_DETAILS ? [`and ${details.length - MAX_DETAILS} more`] : [];
          return `- ${head}\n${[...details.slice(0, MAX_DETAILS), ...more].map((line) => `  - ${line}\n`).join('')}`;
        });
  let length = 0;
  const shown = blocks.filter((block) => (length += block.length) <= room);
  const body = 'lines' in part ? `\`\`\`diff\n${shown.join('')}\`\`\`\n` : shown.join('');
  const left = blocks.length - shown.length;
  return left === 0
    ? body
    : `${body}\n**${left} more do not fit here.** The text and JSON formats hold them all.\n`;
}
