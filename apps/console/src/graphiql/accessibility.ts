/** Gives GraphiQL's editors names and a way out by keyboard, until the returned function is called. */
export function keepAccessible(root: HTMLElement | null): (() => void) | undefined {
  if (!root) return undefined;
  const observer = new MutationObserver(() => repair(root));
  observer.observe(root, { childList: true, subtree: true, attributeFilter: ['aria-selected'] });
  // Tab indents inside an editor, so Escape leaves it.
  const leave = ({ key, target }: KeyboardEvent): void => {
    if (
      key === 'Escape' &&
      target instanceof HTMLTextAreaElement &&
      !document.querySelector('.CodeMirror-hints')
    )
      root.querySelector<HTMLElement>('.graphiql-execute-button')?.focus();
  };
  root.addEventListener('keydown', leave, true);
  repair(root);
  return () => {
    observer.disconnect();
    root.removeEventListener('keydown', leave, true);
  };
}

function repair(root: HTMLElement): void {
  for (const input of root.querySelectorAll('.CodeMirror textarea:not([aria-label])'))
    input.ariaLabel = input.closest('[aria-label]')?.ariaLabel ?? 'Editor';
  for (const scroller of root.querySelectorAll<HTMLElement>('.CodeMirror-scroll[tabindex="-1"]'))
    scroller.tabIndex = 0;
  // Its tabs hold buttons, which the role would hide from a screen reader. They become a plain list.
  for (const tab of root.querySelectorAll('.graphiql-tab[aria-selected]')) {
    tab.ariaCurrent = tab.ariaSelected;
    tab.ariaSelected = null;
    tab.role = null;
    tab.parentElement?.removeAttribute('role');
  }
}
