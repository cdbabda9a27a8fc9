import { request } from '../api/client';
import { SnippetKeyMutation, SnippetTokenMutation } from '../api/generated';
import { useParams } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { Section } from '../ui/page';
import { Callout } from '../ui/states';
import { Snippet } from '../ui/values';
import { shell, snippetsFor, VARIABLES, type EngineSnippet } from './snippets';
import type { About } from './subject';

const DAYS = 30;
const SECRETS = {
  token: { noun: 'a token', variables: VARIABLES.token },
  key: { noun: 'an access key', variables: `${VARIABLES.keyId} and ${VARIABLES.keySecret}` },
};

export function Engines({ subject }: About) {
  const [params, setParams] = useParams();
  const snippets = snippetsFor(subject.fullName, location.origin);
  const shown = snippets.find(({ engine }) => engine === params['engine']) ?? snippets[0];
  if (!shown) return null;
  const { noun, variables } = SECRETS[shown.secret];
  return (
    <Section
      title="Read it from an engine"
      about="Each gets filtered and masked rows."
      actions={<NewSecret kind={shown.secret} />}
    >
      <div className="padded stack">
        {!subject.privileges.includes('SELECT') && (
          <Callout tone="warning">
            You do not hold SELECT on this table, so these work only for someone who does.
          </Callout>
        )}
        <div className="row">
          {snippets.map(({ engine }) => (
            <button key={engine} aria-pressed={engine === shown.engine} onClick={() => setParams({ engine })}>
              {engine}
            </button>
          ))}
        </div>
        <Snippet label={`the snippet for ${shown.engine}`} text={shown.text} />
        {shown.query && <Snippet label={`the SQL for ${shown.engine}`} text={shown.query} />}
        <small>
          {shown.note} {shown.text.includes('WEIR_') && `It takes ${noun} from ${variables}.`}
        </small>
      </div>
    </Section>
  );
}

/** Resolves to the variables that hold it. */
async function create(kind: EngineSnippet['secret']) {
  const expiresAt = new Date(Date.now() + DAYS * 86_400_000).toISOString();
  if (kind === 'token') {
    const { createToken: made } = await request(SnippetTokenMutation, { expiresAt });
    return { made, variables: { [VARIABLES.token]: made.secret } };
  }
  const { createAccessKey: made } = await request(SnippetKeyMutation, { expiresAt });
  return {
    made,
    variables: { [VARIABLES.keyId]: made.accessKey.accessKeyId, [VARIABLES.keySecret]: made.secretAccessKey },
  };
}

function NewSecret({ kind }: { kind: EngineSnippet['secret'] }) {
  const label = `Get ${SECRETS[kind].noun}`;
  return (
    <ChangeDialog
      title={label}
      label={label}
      submit="Create"
      change={() => create(kind)}
      result={({ variables }) => (
        <>
          <Callout tone="warning">
            It is shown only now. Run this in the shell that starts the engine.
          </Callout>
          <Snippet
            label="the variables"
            text={Object.entries(variables)
              .map(([name, value]) => `export ${name}=${shell(value)}`)
              .join('\n')}
          />
        </>
      )}
    >
      <p>
        It acts as you, on all that you may use, for up to {DAYS} days. You can revoke it on the Access page.
      </p>
    </ChangeDialog>
  );
}
