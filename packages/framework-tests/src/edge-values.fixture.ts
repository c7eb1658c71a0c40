import * as fc from 'fast-check';

const words = (text) => text.split(' ');
const joined = (parts, maxLength) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((chosen) => chosen.join(''));

/** Text that is a number, a boolean or a date to some YAML reader, or nearly so. */
export const numberLike = fc.oneof(
  joined(words('0 0 1 7 8 9 _ . - + e E 0x 0X 0b 0B 0o 0O F : 9007199254740993 9223372036854775807'), 4),
  fc.constantFrom(...words('y N yes yEs On OFF true TRUE ~ null Null nULL << = 2030-01-02 2030-1-2T3:04:05Z 1e999')),
);

const CONTROLS = [0, 7, 9, 10, 13, 0x1b, 0x7f, 0x85, 0x92, 0xa0, 0x2028, 0x2029, 0xfeff, 0xfffd, 0xfffe, 0xffff];
const PIECES = [
  ...[...CONTROLS, 0x1f600, 0x1fffe, 0x10ffff].map((code) => String.fromCodePoint(code)),
  ...words('a é " \' \\ \\u \\ud800 / # : ": - --- ... ? , [ ] { } & * ! | > % @ ` <<'),
  ...[' ', '   ', '\n', '\n', ': ', ' #', 'long'.repeat(300)],
];

/** Text that JSON or YAML has to take care over. */
export const edgeCaseText = fc.oneof(
  { arbitrary: joined(PIECES, 6), weight: 4 },
  numberLike,
  fc.string({ unit: 'binary' }),
);
