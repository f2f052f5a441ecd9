import * as vscode from 'vscode';
import type { FileReview } from '../../changes/file-review';
import type { Review } from '../../changes/review';
import { Serial } from '../../util/async';
import type { OpenReview } from '../host/questions';
import { InlineReview } from './inline';
import { SideBySide } from './side-by-side';
import { addressOf, uriOfTab } from './uris';

/** Shows the open review in editor tabs. The tabs are only views: closing one decides nothing. */
export class ReviewEditors {
  readonly sideBySide = new SideBySide((id) => this.find(id)?.review);
  readonly inline = new InlineReview((id) => this.find(id)?.review);
  private readonly updates = new Serial();
  private shown: { review?: Review; files?: FileReview[]; decisions?: string } = {};

  constructor(readonly current: () => OpenReview | undefined) {}

  register(): vscode.Disposable[] {
    return [...this.sideBySide.register(), ...this.inline.register()];
  }

  find(id: string): OpenReview | undefined {
    const open = this.current();
    return open?.review.id === id ? open : undefined;
  }

  /** Follows the review as it opens, changes and ends. */
  update(): Promise<void> {
    return this.updates.run(async () => {
      const review = this.current()?.review;
      const earlier = this.shown;
      this.shown = {
        review,
        files: review?.files.slice(),
        decisions: review?.decisions.join(),
      };
      if (review !== earlier.review) {
        await vscode.commands.executeCommand(
          'setContext',
          'redline.reviewing',
          review !== undefined,
        );
        await this.closeTabs();
        if (review) await this.reveal(review);
      } else if (
        this.shown.decisions !== earlier.decisions ||
        review?.files.some((file, index) => file !== earlier.files?.[index])
      ) {
        this.inline.refresh();
      }
    });
  }

  /** Opens beside the user's work. In its place, the keys they are typing would go astray. */
  private async reveal({ id, files }: Review): Promise<void> {
    const file = files.find(({ hunks }) => hunks.length > 0);
    if (!file || !this.find(id)) return;
    const isOccupied = vscode.window.tabGroups.activeTabGroup.tabs.length > 0;
    const viewColumn = isOccupied ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    await this.inline.show(id, file, 0, { viewColumn, preserveFocus: true, preview: false });
  }

  /** All are of the review before, though another chat's may have the same id. */
  private async closeTabs(): Promise<void> {
    const hasEnded = (uri: vscode.Uri | undefined): boolean => addressOf(uri) !== undefined;
    // An edited proposal would otherwise ask to be saved.
    for (const document of vscode.workspace.textDocuments) {
      if (document.isDirty && hasEnded(document.uri)) await document.save();
    }
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter((tab) => hasEnded(uriOfTab(tab)));
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
  }
}
