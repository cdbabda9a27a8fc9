import { GraphiQL } from 'graphiql';
import 'graphiql/style.css';
import { cache } from '../api/cache';
import { post } from '../api/client';
import { useTheme } from '../shell/theme';
import { keepAccessible } from './accessibility';
import { storage } from './storage';
import './graphiql.css';

const EXAMPLE = `# Requests carry your token.
# Ctrl-Enter runs, and Escape leaves the editor.
{
  catalogs(first: 10) {
    nodes {
      name
      owner
    }
  }
}
`;

async function fetcher(body: unknown) {
  // It may have been a mutation, even one that failed halfway. Each page loads afresh when it is next shown.
  const response = await post('/graphql', body).finally(() => void cache.invalidateQueries());
  return response.json();
}

export default function GraphiqlPage() {
  return (
    <main id="main" className="graphiql-page" ref={keepAccessible} tabIndex={-1}>
      <title>GraphiQL · Weir</title>
      <h1 className="unseen">GraphiQL</h1>
      <GraphiQL
        fetcher={fetcher}
        defaultQuery={EXAMPLE}
        forcedTheme={useTheme()}
        storage={storage}
        isHeadersEditorEnabled={false}
      />
    </main>
  );
}
