import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { cache } from './api/cache';
import { App } from './shell/app';
import './styles/theme.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/content.css';

const root = document.getElementById('root');
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={cache}>
      <App />
    </QueryClientProvider>,
  );
}
