export function download(name: string, mediaType: string, parts: readonly string[]): void {
  const href = URL.createObjectURL(new Blob([...parts], { type: mediaType }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  // The browser starts reading only after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function downloadCsv(name: string, lines: readonly string[]): void {
  // The byte order mark tells spreadsheets that the file is UTF-8.
  download(name, 'text/csv', ['\uFEFF', ...lines]);
}
