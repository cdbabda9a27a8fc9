/** Comments, quoted text that may be unfinished, and any other single character. */
const PIECE = /--.*|\/\*[^]*?(?:\*\/|$)|'(?:\\[^]|[^'\\])*'?|"(?:\\[^]|[^"\\])*"?|`[^`]*`?|\S/g;

/** Whether what has been typed ends with a semicolon that is outside quotes and comments. */
export function endsStatement(typed: string): boolean {
  const isFinishedComment = (piece: string): boolean => /^--|^\/\*[^]*\*\/$/.test(piece);
  return typed.match(PIECE)?.findLast((piece) => !isFinishedComment(piece)) === ';';
}
