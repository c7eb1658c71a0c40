import { globSync } from 'node:fs';
import { ROOT } from '../machine.fixture.ts';

export const PAGES = globSync(['*.md', 'docs/**/*.md', 'examples/*/*.md'], { cwd: ROOT });
