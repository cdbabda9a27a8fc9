import { createStore, useStore } from '../ui/store';

type Theme = 'light' | 'dark';

const KEY = 'weir.theme';
const system = matchMedia('(prefers-color-scheme: dark)');

function preferred(): Theme {
  const chosen = localStorage.getItem(KEY);
  if (chosen === 'light' || chosen === 'dark') return chosen;
  return system.matches ? 'dark' : 'light';
}

const theme = createStore(preferred());

function apply(): void {
  document.documentElement.dataset['theme'] = preferred();
  theme.set(preferred());
}

system.addEventListener('change', apply);
apply();

export function useTheme(): Theme {
  return useStore(theme);
}

export function toggleTheme(): void {
  localStorage.setItem(KEY, theme.get() === 'dark' ? 'light' : 'dark');
  apply();
}
