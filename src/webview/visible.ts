// Direction marks and control characters can make code read as something that it is not.
const INVISIBLE = /(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export function visible(text: string): string {
  return text.replace(INVISIBLE, (char) =>
    char === '\n' ? char : `‹U+${char.charCodeAt(0).toString(16).padStart(4, '0')}›`,
  );
}
