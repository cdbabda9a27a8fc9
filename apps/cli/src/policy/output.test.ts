import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { AccessChange, Plan } from '#lib/policy-files';
import { readYamlFiles } from './folder.js';
import { junitOf } from './junit.js';
import { renderPlan } from './render-plan.js';

const NASTY = '`@all` <img src=x> [a](b) |\n```\n# Approved \u001B[2J';

function planWith(text: string, count: number): Plan {
  const column = {
    name: text,
    before: text,
    after: 'CLEAR',
    direction: 'WIDER',
    sensitiveTags: [text],
  } as const;
  const access: AccessChange = {
    principals: Array(count).fill(text),
    objects: [text],
    gained: [],
    lost: [],
    rows: 'CHANGED',
    rowsBefore: text,
    rowsAfter: 'all rows',
    columns: [column],
    sensitiveTags: [text],
    restrictsWriter: true,
    widens: true,
  };
  return {
    folder: text,
    valid: true,
    problems: [
      { severity: 'WARNING', location: { file: text, line: 1, column: 1 }, message: text, suggestion: text },
    ],
    widens: true,
    access: Array(count).fill(access),
    changes: Array(count).fill({
      action: 'CHANGE',
      kind: 'GRANT',
      before: text,
      after: text,
      madeBy: text,
      madeAt: 'then',
    }),
    drift: [{ action: 'ADD', description: text, by: text, at: 'then', undone: true }],
    kept: [{ description: text, reason: text }],
    adopted: [text],
    released: [text],
    fingerprint: '',
  };
}

test('names and comments stay plain text', () => {
  const markdown = renderPlan('.', planWith(NASTY, 1), 'markdown');
  const prose = markdown
    .replaceAll(/^```diff\n(?:[-+!=] .*\n)*```$/gm, '')
    .replaceAll(/(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)/g, '');
  expect(markdown).toContain('<img src=x>');
  expect(prose).not.toMatch(/[@<`|[]|Approved/);
  expect(renderPlan('.', planWith(NASTY, 1), 'text')).not.toContain('\u001B');
  const location = { file: NASTY, line: 1, column: 1 };
  const result = {
    suite: NASTY,
    name: '"&',
    location,
    passed: false,
    failures: [NASTY],
    explanation: [']]>'],
  };
  expect(junitOf('.', { valid: true, problems: [], results: [result] })).not.toMatch(/<img|]]>|""|&[^#]/);
});

test('a huge plan fits a comment, with every part and a count of what is left out', () => {
  const markdown = renderPlan('.', planWith('a_name'.repeat(40), 300), 'markdown');
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown.match(/^### .*|\d+ more do not fit/gm)).toHaveLength(8);
});

test('a folder is read in any encoding, and no link leads out of it', async () => {
  const root = mkdtempSync(join(tmpdir(), 'weir-folder-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, 'policies');
  mkdirSync(join(folder, 'deep'), { recursive: true });
  const text = 'name: bæ\n';
  const files = {
    'a.YML': `\uFEFF${text}`,
    'deep/b.yaml': Buffer.from(`\uFEFF${text.replace('\n', '\r\n')}`, 'utf16le'),
    '.c.yaml': '',
    'd.md': '',
  };
  for (const [path, content] of Object.entries(files)) writeFileSync(join(folder, path), content);
  symlinkSync(folder, join(folder, 'loop'));
  expect(await readYamlFiles(folder)).toEqual([
    { path: 'a.YML', text },
    { path: 'deep/b.yaml', text },
  ]);

  writeFileSync(join(root, 'outside'), text);
  symlinkSync(join(root, 'outside'), join(folder, 'link.yaml'));
  await expect(readYamlFiles(folder)).rejects.toThrow('leads out of the folder');
});
