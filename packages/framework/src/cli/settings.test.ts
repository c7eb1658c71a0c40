import { Command } from 'commander';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineSettings } from './settings.ts';

const Settings = defineSettings(
  {
    region: z.string().describe('Where buckets are made'),
    prefix: z.string().default('bucket-'),
    maxSize: z.int().min(0).default(10).describe('In GiB'),
    ratio: z.number().optional(),
    versioned: z.boolean().default(true),
    tier: z.enum(['hot', 'cold']).default('hot'),
    zones: z.array(z.string()).optional(),
    ports: z.array(z.int()).optional(),
    tags: z.record(z.string(), z.string()).optional(),
    apiURL: z
      .url()
      .transform((text) => new URL(text).hostname)
      .optional(),
    pin: z.int().optional().describe('Opens the safe'),
  },
  { secrets: ['pin'], env: { tier: 'STORAGE_CLASS' } },
);

function valuesOf(args, env = {}) {
  const command = Settings.addFlags(new Command().exitOverride()).parse(args, { from: 'user' });
  return Settings.parse(Settings.read(command.opts(), { REGION: 'eu', ...env }));
}

test('what is not given has its default', () => {
  expect(valuesOf([])).toEqual({ region: 'eu', prefix: 'bucket-', maxSize: 10, versioned: true, tier: 'hot' });
});

test.each([
  [['--region', 'us'], {}, { region: 'us' }],
  [['--region=007'], {}, { region: '007' }],
  [['--prefix='], { PREFIX: 'other' }, { prefix: '' }],
  [[], { PREFIX: '' }, { prefix: '' }],
  [[], { MAX_SIZE: '0' }, { maxSize: 0 }],
  [[], { MAX_SIZE: '', VERSIONED: '', STORAGE_CLASS: '' }, { maxSize: 10, versioned: true, tier: 'hot' }],
  [['--max-size', '9007199254740991'], { MAX_SIZE: 'ignored' }, { maxSize: 9007199254740991 }],
  [['--ratio', '-1.5e3'], {}, { ratio: -1500 }],
  [['--versioned=false'], {}, { versioned: false }],
  [['--versioned'], { VERSIONED: 'False' }, { versioned: true }],
  [[], { VERSIONED: 'False' }, { versioned: false }],
  [[], { STORAGE_CLASS: 'cold' }, { tier: 'cold' }],
  [['--zones', 'a, b,'], { PORTS: '80,443' }, { zones: ['a', 'b'], ports: [80, 443] }],
  [['--zones', '["a,b", "c:1"]'], { PORTS: '[80]' }, { zones: ['a,b', 'c:1'], ports: [80] }],
  [['--zones', '[::1]:80,[::2]'], { PORTS: '' }, { zones: ['[::1]:80', '[::2]'], ports: [] }],
  [[], { TAGS: '{"a":"1"}' }, { tags: { a: '1' } }],
  [['--api-url', 'https://example.com/v1'], {}, { apiURL: 'example.com' }],
  [[], { PIN: '1234\n' }, { pin: 1234 }],
])('%j with %j gives %j', (args, env, expected) => {
  expect(valuesOf(args, env)).toMatchObject(expected);
});

test.each([
  [[], { REGION: undefined }, 'The setting region is required. Pass --region, or set REGION, to text.'],
  [['--max-size', '0x10'], {}, '--max-size is "0x10": Write a whole number.'],
  [['--max-size='], {}, '--max-size is "": Write a whole number.'],
  [[], { MAX_SIZE: '-1' }, 'MAX_SIZE (--max-size) is "-1": Too small: expected number to be >=0.'],
  [[], { MAX_SIZE: '9007199254740993' }, 'Too big'],
  [['--versioned=no'], {}, '--versioned is "no": Write true or false.'],
  [['--tier', 'warm'], {}, 'expected one of "hot"|"cold"'],
  [['--zones', '["a"'], {}, 'Write a list, with commas between or as JSON.'],
  [['--tier=', '--tags=a'], {}, /^--tier .*\n--tags is "a": Write a JSON object.$/],
  [['--pin=1234'], {}, /^--pin is a secret, and other processes can read flags. Set PIN instead.$/],
  [[], { PIN: 'hunter2' }, /^PIN: Write a whole number.$/],
])('%j with %j is refused', (args, env, message) => {
  expect(() => valuesOf(args, env)).toThrow(message);
});

test('the help has each description, default and variable, and a secret has no flag', () => {
  let help = '';
  const command = Settings.addFlags(new Command().configureOutput({ writeOut: (text) => (help += text) }));
  command.outputHelp();
  expect(help).toMatch(/--region <string> +Where buckets are made \(required; env: REGION\)/);
  expect(help).toMatch(/--max-size <integer> +In GiB \(default: 10; env: MAX_SIZE\)/);
  expect(help).toContain('from the environment only:\n  PIN  Opens the safe');
  expect(help).not.toContain('--pin');
});

test('values that a program gives are checked too', () => {
  expect(() => Settings.parse({ region: 'eu', maxsize: 1 })).toThrow('Unrecognized key: "maxsize"');
  expect(() => Settings.parse({})).toThrow('Settings: region: expected string, but it is missing');
});

test.each([
  [{ logLevel: z.string() }, {}, 'the flag --log-level is taken'],
  [{ webhookCertPath: z.string() }, {}, 'the flag --webhook-cert-path is taken'],
  [{ version: z.string() }, {}, 'the flag --version is taken'],
  [{ apiUrl: z.string(), apiURL: z.string() }, {}, 'the flag --api-url is taken'],
  [{ path: z.string() }, {}, 'the variable PATH is taken'],
  [{ scope: z.string() }, { env: { scope: 'WATCH_NAMESPACE' } }, 'the variable WATCH_NAMESPACE is taken'],
  [{ a: z.string(), b: z.string() }, { env: { a: 'B' } }, 'the variable B is taken'],
  [{ noCache: z.boolean() }, {}, 'Name what it turns on'],
  [{ 'max-size': z.int() }, {}, 'camelCase'],
  [{ since: z.date() }, {}, 'Use z.string().transform'],
  [{ token: z.string().default('x') }, { secrets: ['token'] }, 'a secret has no default'],
])('definition %# is refused', (shape, options, message) => {
  expect(() => defineSettings(shape, options)).toThrow(message);
});
