import './no-eval.ts';
import './styles.css';
import { createTheme, MantineProvider } from '@mantine/core';
import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { takeToken } from './data/api.ts';
import { App } from './app.tsx';

const root = document.getElementById('root') ?? document.body;
const nonce = root.dataset.styleNonce ?? '';
// The library that locks scrolling behind a dialog finds its nonce here.
Object.assign(globalThis, { __webpack_nonce__: nonce });
takeToken();
addEventListener('hashchange', () => takeToken() && location.reload());

// Loopback is there even when the browser believes that it is offline. No page opens on what an earlier visit read.
const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, gcTime: 0, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});
const theme = createTheme({ primaryColor: 'indigo', primaryShade: 7, defaultRadius: 'md' });

createRoot(root).render(
  <MantineProvider theme={theme} defaultColorScheme="auto" getStyleNonce={() => nonce}>
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>
  </MantineProvider>,
);
