import { runOperator } from '@ballast/framework';
import { siteOperator } from './settings.ts';

await runOperator(siteOperator);
