import * as vscode from 'vscode';
import type { OpenReview } from '../questions';
import { SideBySide } from './side-by-side';
import { addressOf, uriOfTab } from './uris';

/** Shows the open review in editor tabs. The tabs are only views: closing one decides nothing. */
export class ReviewEditors {
  readonly sideBySide = new SideBySide((id) => this.find(id)?.review);
  private shownId: string | undefined;

  constructor(private readonly current: () => OpenReview | undefined) {}

  register(): vscode.Disposable[] {
    return this.sideBySide.register();
  }

  find(id: string): OpenReview | undefined {
    const open = this.current();
    return open?.review.id === id ? open : undefined;
  }

  /** Follows the review as it opens, changes and ends. */
  async update(): Promise<void> {
    const review = this.current()?.review;
    if (review?.id === this.shownId) return;
    this.shownId = review?.id;
    await this.closeEndedTabs();
  }

  private async closeEndedTabs(): Promise<void> {
    const hasEnded = (uri: vscode.Uri | undefined): boolean => {
      const address = addressOf(uri);
      return address !== undefined && !this.find(address.id);
    };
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
