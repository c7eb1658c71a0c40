import { Anchor, Badge, Breadcrumbs, Group, Paper, Stack, Table, Text, type TextProps, Title } from '@mantine/core';
import { useDocumentTitle, useMediaQuery } from '@mantine/hooks';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { focusHeading } from './focus.ts';
import { type Tone, toneOf } from './tones.ts';

interface HeadingProps {
  title: string;
  subtitle?: ReactNode;
  icon?: ReactNode;
  breadcrumbs?: [label: string, href: string][];
  /** The page's actions. */
  children?: ReactNode;
}

export function Heading({ title, subtitle, icon, breadcrumbs, children }: HeadingProps): ReactNode {
  useDocumentTitle(`${title} · Operators`);
  useEffect(() => focusHeading(), [title]);
  return (
    <Stack gap="sm">
      {breadcrumbs && (
        <Breadcrumbs fz="sm">
          {breadcrumbs.map(([label, href]) => (
            <Anchor key={href} component={Link} href={href} size="sm">
              {label}
            </Anchor>
          ))}
          <span>{title}</span>
        </Breadcrumbs>
      )}
      <Group justify="space-between">
        <Group wrap="nowrap">
          {icon}
          <div>
            <Title order={1} size="h2" tabIndex={-1}>
              {title}
            </Title>
            <Text component="div" c="dimmed" size="sm">
              {subtitle}
            </Text>
          </div>
        </Group>
        <Group gap="xs">{children}</Group>
      </Group>
    </Stack>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Paper component="section" aria-label={title} withBorder p="md">
      <Stack gap="sm">
        <Title order={2} size="h5">
          {title}
        </Title>
        {children}
      </Stack>
    </Paper>
  );
}

interface RowsProps {
  head: string[];
  widths?: string[];
  rows: [key: string, cells: ReactNode[]][];
}

export function Rows({ head, widths = [], rows }: RowsProps): ReactNode {
  // What scrolls must be reachable by keyboard.
  const isNarrow = useMediaQuery('(max-width: 62em)');
  return (
    <Table.ScrollContainer minWidth={320} type="native" tabIndex={isNarrow ? 0 : undefined}>
      <Table verticalSpacing="xs">
        <Table.Thead>
          <Table.Tr>
            {head.map((label, index) => (
              <Table.Th key={index} w={widths[index]}>
                {label}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map(([key, cells]) => (
            <Table.Tr key={key}>
              {cells.map((cell, index) => (
                <Table.Td key={index}>{cell}</Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}

export function StateBadge({ state, tone = toneOf(state) }: { state: string; tone?: Tone }): ReactNode {
  return (
    <Badge variant="light" color={tone} data-tone={tone} tt="none" miw="max-content">
      {state.replace(/^NeedsApproval$/, 'Needs approval')}
    </Badge>
  );
}

/** Small, dimmed text. */
export function Hint({
  size = 'sm',
  ...props
}: TextProps & { id?: string; title?: string; children: ReactNode }): ReactNode {
  return <Text size={size} c="dimmed" {...props} />;
}
