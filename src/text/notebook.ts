import type { Node } from 'jsonc-parser';
import * as z from 'zod';
import { sha256 } from '../util/hash';
import { load } from '../util/lazy/load';
import { parseJson } from '../util/text';
import { type Cell, cellText, matchCells, parseCells } from './cells';

const Source = z.union([z.string(), z.array(z.string())]);
const StoredCell = z.lazy(() =>
  z.looseObject({
    cell_type: z.enum(['code', 'markdown', 'raw']),
    id: z.string().regex(/^\S+$/).optional(),
    source: Source,
    outputs: z.array(z.unknown()).optional(),
  }),
);
const Stored = z.lazy(() =>
  z.object({ cells: z.array(StoredCell), nbformat_minor: z.number().optional() }),
);

const EMPTY = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n';
const FIRST_MINOR_WITH_IDS = 5;

export interface NotebookCell extends Cell {
  stored: z.infer<typeof StoredCell>;
  node: Node;
}

export function isNotebookPath(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

function asStoredLines(source: string): string[] {
  return source.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** A Jupyter notebook. It is read and changed as text with a header for each cell. */
export class Notebook {
  private constructor(
    private readonly json: string,
    private readonly list: Node,
    readonly cells: NotebookCell[],
    private readonly hasIds: boolean,
  ) {}

  /**
   * Returns undefined unless the text is a notebook of format 4. An empty file is an empty
   * notebook.
   */
  static parse(given: string): Notebook | undefined {
    const json = given.trim() ? given : EMPTY;
    const notebook = Stored.safeParse(parseJson(json)).data;
    const tree = notebook && load('jsonc').parseTree(json);
    const list = tree && load('jsonc').findNodeAtLocation(tree, ['cells']);
    if (!notebook || list?.children?.length !== notebook.cells.length) return undefined;
    const cells = notebook.cells.map((stored, index) => ({
      type: stored.cell_type,
      id: stored.id,
      source: [stored.source].flat().join(''),
      stored,
      node: list.children?.[index] as Node,
    }));
    return new Notebook(json, list, cells, (notebook.nbformat_minor ?? 0) >= FIRST_MINOR_WITH_IDS);
  }

  get text(): string {
    return this.cells.map(cellText).join('');
  }

  /** Returns the notebook's JSON with these cells. Whatever does not change keeps its bytes. */
  readonly jsonWith = (text: string): string => {
    const { json, list } = this;
    const cells = parseCells(text);
    const matches = matchCells(this.cells, cells);
    const ids = new Set(matches.map((old) => old?.id));
    const written = cells.map((cell, index) => {
      const old = matches[index];
      // A blank line before the next header is layout, and must not cost a cell its outputs.
      const source = old?.source.endsWith('\n')
        ? cell.source
        : cell.source.replace(/(?<!\n)\n+$/, '');
      if (old?.type === cell.type) return this.edited(old, source);
      return this.made({ ...cell, source, id: old ? old.id : this.newId(cell, ids) }, old);
    });
    const [start, end] = [list.offset + 1, list.offset + list.length - 1];
    const nodes = this.cells.map(({ node }) => node);
    if (written.length === 0)
      return nodes.length === 0 ? json : json.slice(0, start) + json.slice(end);
    const ends = nodes.map(({ offset, length }) => offset + length);
    const lead = nodes[0] ? json.slice(start, nodes[0].offset) : this.lineAt(2);
    const gaps = nodes.map(({ offset }, index) => json.slice(ends[index - 1] ?? start, offset));
    const body = written.map(
      (cell, index) => (index === 0 ? lead : (gaps[index] ?? `,${lead}`)) + cell,
    );
    const tail = nodes[0] ? json.slice(ends.at(-1), end) : this.lineAt(1);
    return json.slice(0, start) + body.join('') + tail + json.slice(end);
  };

  private get indent(): string {
    return /^\{\r?\n([ \t]+)/.exec(this.json)?.[1] ?? '';
  }

  /** Returns a line break and the indentation of this depth, in the file's own style. */
  private lineAt(depth: number): string {
    const ending = /^\{\r/.test(this.json) ? '\r\n' : '\n';
    return this.indent && ending + this.indent.repeat(depth);
  }

  private write(value: unknown, depth: number): string {
    return JSON.stringify(value, null, this.indent).replaceAll('\n', this.lineAt(depth));
  }

  /** The outputs of changed code go, since they would no longer be its own. */
  private edited({ node, stored, source: before }: NotebookCell, source: string): string {
    const values = new Map<unknown, unknown>([
      ['source', Array.isArray(stored.source) ? asStoredLines(source) : source],
      ['outputs', []],
      ['execution_count', null],
    ]);
    const isSame = source.startsWith(before) && /^\n*$/.test(source.slice(before.length));
    let [text, at] = ['', node.offset];
    for (const { children: [key, value] = [] } of isSame ? [] : (node.children ?? [])) {
      if (!value || !values.has(key?.value)) continue;
      text += this.json.slice(at, value.offset) + this.write(values.get(key?.value), 3);
      at = value.offset + value.length;
    }
    return text + this.json.slice(at, node.offset + node.length);
  }

  /** Writes a new cell, with its keys in Jupyter's order. */
  private made({ type, id, source }: Cell, old: NotebookCell | undefined): string {
    const isCode = type === 'code';
    const cell = {
      attachments: isCode ? undefined : old?.stored.attachments,
      cell_type: type,
      execution_count: isCode ? null : undefined,
      id,
      metadata: old?.stored.metadata ?? {},
      outputs: isCode ? [] : undefined,
      source: asStoredLines(source),
    };
    return this.write(cell, 2);
  }

  /** The same cells always give the same bytes, which hashes of checked content rely on. */
  private newId(
    { id: wanted = '', source }: Cell,
    taken: Set<string | undefined>,
  ): string | undefined {
    if (!this.hasIds) return undefined;
    let id = wanted;
    while (!/^[\w-]{1,64}$/.test(id) || taken.has(id)) id = sha256(id + source).slice(0, 8);
    taken.add(id);
    return id;
  }
}
