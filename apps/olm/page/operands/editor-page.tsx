import { fieldsOf } from '@ballast/framework/json';
import { type ReactNode, useId, useState } from 'react';
import { useSearchParams } from 'wouter';
import { type Form, formSchema, objectSchema } from '../../src/packages/contract.ts';
import { useRefusal } from '../data/access.ts';
import { RequestError, useGet } from '../data/api.ts';
import { withRequired } from '../form/groups.ts';
import { type Fields, withValue } from '../form/values.ts';
import { Heading } from '../components/layout.tsx';
import { Loaded, Notice } from '../components/states.tsx';
import { useScope } from '../data/scope.ts';
import { Editor } from './editor.tsx';
import { keptDraft } from './editor-drafts.ts';
import { apiPath, type Operands, breadcrumbsOf, needOf } from './paths.ts';

interface PageProps {
  of: Operands;
  /** Without a name, it creates. */
  name: string | undefined;
}

export function EditorPage({ of, name }: PageProps): ReactNode {
  const [{ session }, namespace] = [useScope(), useSearchParams()[0].get('namespace') ?? undefined];
  // The version is there so that the form is read again when an upgrade changes it.
  const form = useGet(formSchema, apiPath(of, ['form'], { new: name ? undefined : 'true', version: of.api.version }));
  const target = namespace ?? of.operator.targets[0] ?? session.namespace;
  const exampleIn = ({ example, namespaced, schema }: Form): Fields =>
    fieldsOf(withRequired(withValue(example, ['metadata', 'namespace'], namespaced ? target : undefined), schema));
  // Drafts are kept by this path, so it names the namespace of a new object too.
  const path = name ? apiPath(of, ['objects', name], { namespace }) : apiPath(of, ['objects'], { namespace: target });
  const editorOf = (data: Form): ReactNode =>
    name ? (
      <StoredEditor key={path} {...{ of, name, namespace, path }} form={data} />
    ) : (
      <Editor key={path} of={of} form={data} path={path} start={exampleIn(data)} />
    );
  return (
    <>
      <Heading
        title={name ? `Edit ${name}` : `Create ${of.api.kind}`}
        breadcrumbs={breadcrumbsOf(of)}
        subtitle={of.api.description}
      />
      {form.data ? editorOf(form.data) : <Loaded result={form}>{editorOf}</Loaded>}
    </>
  );
}

interface StoredProps extends PageProps {
  name: string;
  namespace: string | undefined;
  path: string;
  form: Form;
}

/** It follows the stored object, but only to say when that is gone. Nothing changes under the user's hands. */
function StoredEditor({ namespace, ...props }: StoredProps): ReactNode {
  // A new cache key for each visit, so that an edit never starts from a stale copy.
  const visit = useId();
  const stored = useGet(objectSchema, apiPath(props.of, ['objects', props.name], { namespace, visit }), { live: true });
  const [kept] = useState(() => keptDraft(props.path));
  const start = stored.data ?? kept?.original;
  const isGone = stored.error instanceof RequestError && stored.error.status === 404;
  const refusal = useRefusal([needOf(props.of, 'update', { namespace, name: props.name })]);
  if (!start || !stored.isFetched) return <Loaded result={stored}>{() => null}</Loaded>;
  return (
    <>
      <Notice text={refusal} />
      <Editor {...props} start={start} isGone={isGone} />
    </>
  );
}
