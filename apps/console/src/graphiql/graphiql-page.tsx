import { GraphiQL } from 'graphiql';
import 'graphiql/style.css';
import { post } from '../api/client';
import { useTheme } from '../shell/theme';
import { keepAccessible } from './accessibility';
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

const fetcher = async (body: unknown) => (await post('/graphql', body)).json();

export default function GraphiqlPage() {
  return (
    <main id="main" className="graphiql-page" ref={keepAccessible} tabIndex={-1}>
      <title>GraphiQL · Weir</title>
      <h1 className="unseen">GraphiQL</h1>
      {/* A query can hold a secret, so the history goes with the session. */}
      <GraphiQL
        fetcher={fetcher}
        defaultQuery={EXAMPLE}
        forcedTheme={useTheme()}
        storage={sessionStorage}
        isHeadersEditorEnabled={false}
      />
    </main>
  );
}
