import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sourceFiles } from '../sources.ts';
import { addPart } from './add.ts';

const IMPORT = "import { defineOperator } from '@ballast/framework';\n";

function project(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'add-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of Object.entries({ ...sourceFiles('shop'), ...files })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const read = (path) => readFileSync(join(folder, path), 'utf8');
  const all = () => Object.fromEntries(globSync('src/**/*.ts', { cwd: folder }).map((path) => [path, read(path)]));
  return { read, all, add: (...args) => addPart(folder, ...args) };
}

const withOperator = (text) => project({ 'src/operator.ts': IMPORT + text });

test("a resource gets a controller and a sample, in the group of the operator's others", () => {
  const { add, read } = project();
  expect(add('resource', 'HTTPRoute')).toEqual([
    'src/http-route.ts',
    'src/http-route-controller.ts',
    'src/operator.ts',
  ]);
  expect(read('src/http-route.ts')).toContain("group: 'shop.example.com'");
  expect(read('src/operator.ts')).toContain('controllers: [greetings, httpRouteController],');
  expect(read('src/operator.ts')).toContain("import { httpRouteSample } from './http-route.ts';");
  expect(read('src/operator.ts')).toMatch(/examples: \[.*, httpRouteSample\]/);
});

test("a controller or a webhook for someone else's kind claims neither its status nor all of its objects", () => {
  const { add, read } = project({ 'src/kinds/certs.ts': 'export const Certificate = ballast.defineKind<A, B>({});' });
  add('controller', 'Certificate');
  add('webhook', 'Pod', { mutating: true });
  add('webhook', 'Greeting');
  expect(read('src/certificate-controller.ts')).toMatch(/'\.\/kinds\/certs\.ts'[^]*writesStatus: false/);
  expect(read('src/pod-mutator.ts')).toContain('objectSelector');
  expect(read('src/greeting-validator.ts')).not.toContain('objectSelector');
  expect(read('src/operator.ts')).toContain('\n  webhooks: defineWebhooks([podMutator, greetingValidator]),\n');
});

test.each([
  ['defineOperator({ controllers: [] });', 'controllers: [podController] }'],
  ['defineOperator({ "controllers": [a,] });', '[a, podController,]'],
  ['defineOperator({ controllers: [\n\ta, // why\n] });', '\ta, // why\n\tpodController,\n]'],
  ['defineOperator({ controllers: [\n  a // why\n] });', 'a, podController // why'],
  ['const controllers = [a] as const;\ndefineOperator({ controllers });', '[a, podController] as const'],
  [
    '// controllers: [x]\nconst s = "controllers: []";\ndefineOperator({ controllers: [...b] });',
    '[...b, podController]',
  ],
  ['export const make = () => defineOperator({ controllers: ["😀é"] });', '["😀é", podController]'],
])('%j gets the controller, and loses nothing', (before, after) => {
  const { add, read } = withOperator(before);
  add('controller', 'Pod');
  expect(read('src/operator.ts')).toContain(after);
  const undone = read('src/operator.ts')
    .replace(/\nimport \{ pod.*/, '')
    .replace(/\n\tpodController,|(, )?podController/, '');
  expect(undone).toBe(IMPORT + before);
});

test('a byte order mark and CRLF line ends stay', () => {
  const { add, read } = project({
    'src/operator.ts': `\uFEFF${sourceFiles('shop')['src/operator.ts'].replaceAll('\n', '\r\n')}`,
  });
  add('webhook', 'Greeting');
  expect(read('src/operator.ts')).toMatch(
    /^\uFEFFimport[^]*\r\n {2}webhooks: defineWebhooks\(\[greetingValidator\]\),\r\n/,
  );
  expect(read('src/operator.ts')).not.toMatch(/[^\r]\n/);
});

test('an operator that lists its resources lists the new one too, or it would get no CRD', () => {
  const { add, read } = withOperator('defineOperator({ controllers: [], resources: [Greeting] });');
  add('resource', 'Site', { group: 'web.example.org', apiVersion: 'v1beta1', clusterScoped: true });
  expect(read('src/operator.ts')).toContain('resources: [Greeting, Site], packaging: { examples: [siteSample] } }');
  expect(read('src/site.ts')).toMatch(/'web\.example\.org',\s+version: 'v1beta1',\s+kind: 'Site',\s+scope: 'Cluster'/);
});

test.each([
  [undefined, ['resource', 'website'], 'cannot name a kind'],
  [undefined, ['resource', "A'b"], 'cannot name a kind'],
  [undefined, ['resource', 'Greeting'], 'src/greeting.ts defines Greeting already'],
  [undefined, ['resource', 'Main'], 'src/main.ts exists already'],
  [undefined, ['resource', 'Site', { group: 'web' }], '--group "web" must be'],
  [undefined, ['resource', 'Site', { group: 'web.k8s.io' }], "Kubernetes' own"],
  [undefined, ['resource', 'Site', { apiVersion: "v1'" }], '--api-version'],
  [undefined, ['controller', 'Greeting'], 'src/operator.ts has a controller for Greeting already'],
  [undefined, ['webhook', 'Nothing'], 'No file in src exports the kind Nothing'],
  ['', ['controller', 'Pod'], 'calls defineOperator'],
  ['defineOperator({ controllers: [] ', ['controller', 'Pod'], 'src/operator.ts has a syntax error'],
  ['defineOperator({}); defineOperator({});', ['controller', 'Pod'], 'more than once'],
  ['defineOperator({ controllers: all() });', ['controller', 'Pod'], 'Write it there as `controllers: [...]`'],
  ['defineOperator({ ...base, controllers: [] });', ['webhook', 'Pod'], '`webhooks: defineWebhooks([])`'],
  ['const podController = 1; defineOperator({});', ['controller', 'Pod'], 'already uses the name podController'],
  ['export const A = defineResource({}); defineOperator({});', ['webhook', 'A'], 'Move A out of src/operator.ts'],
])('with %j, %j is refused, and nothing is written', (operator, args, message) => {
  const { add, all } = operator === undefined ? project() : withOperator(operator);
  const before = all();
  expect(() => add(...args)).toThrow(message);
  expect(all()).toEqual(before);
});
