// A catalog's links, prose and icons. None of them can run a script or make the browser fetch anything.
import { Anchor, Avatar, Typography } from '@mantine/core';
import type { ReactNode } from 'react';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { ICON_TYPES } from '../../src/packages/contract.ts';

type IconData = Record<'mediatype' | 'base64data', string>;

const MAX_MARKDOWN = 100_000;
/** A description stands under a heading of the second level, whichever levels its author chose. */
const HEADINGS = { h1: 'h3', h2: 'h3', h4: 'h3', h5: 'h3', h6: 'h3' } as const;

export function SafeLink({ href = '', children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span>{children}</span>;
  return (
    <Anchor href={href} inherit underline="always" target="_blank" rel="noopener noreferrer" title={href}>
      {children}
    </Anchor>
  );
}

/** HTML in it is left out, and an image becomes a link. */
export function SafeMarkdown({ text }: { text: string }): ReactNode {
  return (
    <Typography className="prose">
      <Markdown
        skipHtml
        remarkPlugins={[remarkGfm]}
        components={{
          ...HEADINGS,
          pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
          input: ({ checked }) => (checked ? '☑' : '☐'),
          a: SafeLink,
          img: ({ src, alt }) => <SafeLink href={src}>{alt || 'Image'}</SafeLink>,
        }}
      >
        {text.slice(0, MAX_MARKDOWN)}
      </Markdown>
    </Typography>
  );
}

/** An SVG in an `img` runs no script, and a data URL has no origin of ours. */
export function Icon({ icon, name, size }: { icon?: IconData | null; name: string; size: number }): ReactNode {
  const src = icon && ICON_TYPES.test(icon.mediatype) ? `data:${icon.mediatype};base64,${icon.base64data}` : undefined;
  return (
    <Avatar
      src={src}
      alt=""
      name={name}
      color="indigo"
      size={size}
      radius="md"
      aria-hidden
      styles={{ image: { objectFit: 'contain', background: 'white', padding: 2 } }}
    />
  );
}
