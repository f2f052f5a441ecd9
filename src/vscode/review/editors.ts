import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { FileReview } from '../../changes/file-review';
import { reporting } from '../report';
import { CommentThreads } from './comment-threads';
import { Decorations } from './decorations';
import { InlineReview } from './inline';
import type { OpenReview } from './open-review';
import { type FindShown, shownAt } from './shown';
import { SideBySide } from './side-by-side';
import { addressOf, urisOfTab } from './uris';

/** The reviews that have tabs. */
export interface Reviews {
  /** This is the review of the chat in use. */
  ofChat: OpenReview | undefined;
  /** This is the review of Edit Here. */
  inPlace: OpenReview | undefined;
  /** The user has typed nothing since asking for Edit Here's edit. */
  isAwaited: boolean;
}

const IN_PLACE_LENSES = { Refine: 'refineHere', 'Continue in chat': 'continueInChat' };

/** Shows the open reviews in editor tabs. The tabs are only views: closing one decides nothing. */
export class ReviewEditors {
  readonly find: FindShown = (uri) => shownAt(uri, this.all);
  readonly sideBySide = new SideBySide(this.find);
  readonly inline = new InlineReview(this.find, (open) =>
    open === this.reviews().inPlace ? IN_PLACE_LENSES : {},
  );
  private readonly marks = new Decorations(this.find, (document) => this.markedRows(document));
  private readonly threads = new CommentThreads(this.find);
  private readonly updates = pLimit(1);
  private shown = { keys: [] as string[], files: [] as FileReview[], decisions: '', context: '' };

  constructor(
    private readonly reviews: () => Reviews,
    private readonly markedRows: (document: vscode.TextDocument) => Set<number>,
  ) {}

  /** The review in the active tab, or else the chat's. */
  get current(): OpenReview | undefined {
    return this.find(vscode.window.activeTextEditor?.document.uri)?.open ?? this.all[0];
  }

  get ofChat(): OpenReview | undefined {
    return this.reviews().ofChat;
  }

  register(): vscode.Disposable[] {
    return [
      ...this.sideBySide.register(),
      ...this.inline.register(),
      ...this.threads.register(),
      this.marks,
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => addressOf(document.uri) && this.draw(),
      ),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const { open, file } = this.find(editor?.document.uri) ?? {};
        if (open && file) void reporting(() => open.setViewed(file, true));
      }),
    ];
  }

  /** Follows the reviews as they open, change and end. */
  update(): Promise<void> {
    return this.updates(async () => {
      const { all, shown: earlier } = this;
      const files = all.flatMap(({ review }) => review.files);
      const context = {
        reviewing: all.length > 0,
        reviewsFiles: (this.reviews().ofChat?.files.length ?? 0) > 1,
        editsInPlace: this.reviews().inPlace !== undefined,
        hasComments: all.some(({ comments }) => comments.length > 0),
      };
      this.shown = {
        keys: all.map(({ review }) => review.key),
        files,
        decisions: files.map(({ decisions }) => decisions).join(),
        context: JSON.stringify(context),
      };
      const hasOtherFiles =
        files.length !== earlier.files.length ||
        files.some((file, index) => file !== earlier.files[index]);
      const hasOtherContext = this.shown.context !== earlier.context;
      for (const [name, value] of hasOtherContext ? Object.entries(context) : [])
        void vscode.commands.executeCommand('setContext', `redline.${name}`, value);
      if (hasOtherFiles || hasOtherContext || this.shown.decisions !== earlier.decisions) {
        this.inline.refresh();
        this.sideBySide.refresh();
        this.marks.draw();
      }
      this.threads.draw();
      if (hasOtherFiles) await this.closeEndedTabs();
      for (const open of all.filter(({ review }) => !earlier.keys.includes(review.key)))
        await this.reveal(open);
    });
  }

  private get all(): OpenReview[] {
    const { ofChat, inPlace } = this.reviews();
    return [ofChat, inPlace].filter((open) => open !== undefined);
  }

  draw(): void {
    this.marks.draw();
    this.threads.draw();
  }

  /**
   * Opens a review beside the user's work. In place of that work, it would catch the keys that they
   * are typing.
   */
  private async reveal(open: OpenReview): Promise<void> {
    const shown = open.files.filter(({ hunks, isGenerated }) => hunks.length > 0 && !isGenerated);
    const file = shown.find(({ path }) => open.sinceLastLook?.changed.has(path)) ?? shown[0];
    if (!this.all.includes(open)) return;
    if (open === this.reviews().inPlace && this.reviews().isAwaited) {
      // The proposal takes the place of the file, and closing it brings the file back.
      const active = vscode.window.activeTextEditor?.document.uri.path ?? '';
      const here = open.files.find(({ path }) => active.endsWith(`/${path}`));
      if (here) return this.inline.show(open, here, 0, { preview: false });
    }
    if (!file) return;
    const isOccupied = vscode.window.tabGroups.activeTabGroup.tabs.length > 0;
    const viewColumn = isOccupied ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    await this.inline.show(open, file, 0, { viewColumn, preserveFocus: true, preview: false });
  }

  private async closeEndedTabs(): Promise<void> {
    const hasEnded = (uri: vscode.Uri | undefined): boolean =>
      addressOf(uri) !== undefined && !this.find(uri);
    // An edited proposal would otherwise ask to be saved.
    for (const document of vscode.workspace.textDocuments) {
      if (document.isDirty && hasEnded(document.uri)) await document.save();
    }
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter((tab) => {
        const uris = urisOfTab(tab).filter(Boolean);
        return uris.length > 0 && uris.every(hasEnded);
      });
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
  }
}
