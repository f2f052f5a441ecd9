import * as vscode from 'vscode';

/** An image cannot use the theme's colours, so it has one for dark themes and one for light. */
export type Ink = [dark: string, light: string];

export const GREY: Ink = ['#9a9a9a', '#6e6e6e'];

/** Draws these strokes, which fill a square of 16, in the gutter. */
export function gutterStyle(
  strokes: string,
  [dark, light]: Ink,
  more: vscode.DecorationRenderOptions = {},
): vscode.TextEditorDecorationType {
  const iconOf = (colour: string): vscode.ThemableDecorationRenderOptions => {
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="${strokes}" fill="none" stroke="${colour}" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;
    const gutterIconPath = vscode.Uri.parse(
      `data:image/svg+xml;base64,${Buffer.from(svg).toString('base64')}`,
    );
    return { gutterIconPath, gutterIconSize: '70%' };
  };
  return vscode.window.createTextEditorDecorationType({
    ...more,
    dark: iconOf(dark),
    light: iconOf(light),
  });
}
