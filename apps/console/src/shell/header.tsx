import { LogOut, Moon, Search, Sun } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { useMe } from '../session/me';
import { session } from '../session/session';
import { addressOf, useParams, useView } from './address';
import logo from './logo.svg';
import { toggleTheme, useTheme } from './theme';

export function Header({ views }: { views: readonly { id: string; label: string }[] }) {
  const view = useView();
  const isDark = useTheme() === 'dark';
  return (
    <header className="top">
      <Link className="brand" href={addressOf('explore')}>
        <img src={logo} alt="" width={24} height={24} />
        Weir
      </Link>
      <nav aria-label="Main">
        {views.map(({ id, label }) => (
          <Link key={id} href={addressOf(id)} aria-current={id === view ? 'page' : undefined}>
            {label}
          </Link>
        ))}
      </nav>
      <SearchBox />
      <span className="me">{useMe().name}</span>
      <button
        className="icon"
        aria-label={isDark ? 'Use the light theme' : 'Use the dark theme'}
        onClick={toggleTheme}
      >
        {isDark ? <Sun /> : <Moon />}
      </button>
      <button className="icon" aria-label="Sign out" title="Sign out" onClick={() => session.end()}>
        <LogOut />
      </button>
    </header>
  );
}

function SearchBox() {
  const [{ search = '' }] = useParams();
  const [text, setText] = useState(search);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => setText(search), [search]);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      // The path reaches into the SQL editor's shadow root.
      const [target] = event.composedPath() as Element[];
      if (event.key !== '/' || target?.closest('input, textarea, select, dialog, [contenteditable]')) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);
  return (
    <search className="search">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Search names, columns, tags"
        value={text}
        onChange={({ target: { value } }) => {
          setText(value);
          navigate(addressOf('explore', { search: value }), { replace: search !== '' });
        }}
        onKeyDown={({ key }) => {
          if (key === 'Enter') document.querySelector<HTMLElement>('main tbody a')?.focus();
        }}
      />
      <kbd aria-hidden>/</kbd>
    </search>
  );
}
