import fc from 'fast-check';
import iconv from 'iconv-lite';

export const SEEDED = { seed: 20261225, numRuns: 300 };

const FORMATS = [
  { encoding: 'utf8', bom: '', words: ['é', '中文', '😀', '“q”'] },
  { encoding: 'utf8', bom: '\ufeff', words: ['é', '中文'] },
  { encoding: 'utf16le', bom: '\ufeff', words: ['é', '😀'] },
  { encoding: 'utf16be', bom: '\ufeff', words: ['中文'] },
  { encoding: 'gbk', bom: '', words: ['中文', '注释'] },
  { encoding: 'shiftjis', bom: '', words: ['表示', 'ソース'] },
  { encoding: 'win1251', bom: '', words: ['Привет', 'мир'] },
  { encoding: 'latin1', bom: '', words: ['\x99', '\x81', 'ÿ'] },
];

/** A text file as people save them. Line `n` holds the marker `<n>`. */
export const savedFile = fc.constantFrom(...FORMATS).chain(({ encoding, bom, words }) => {
  const line = fc.record({
    indent: fc.constantFrom('', '\t', '\t\t', '  ', '    '),
    word: fc.constantFrom('plain', '$&', ...words),
    trail: fc.constantFrom('', '', '  '),
    ending: fc.constantFrom('\n', '\r\n', '\r'),
  });
  return fc
    .tuple(
      fc.array(line, { minLength: 2, maxLength: 14 }),
      fc.constantFrom('\n', '\r\n', 'mixed'),
      fc.boolean(),
    )
    .map(([parts, endings, endsOpen]) => {
      const lines = parts.map(({ indent, word, trail, ending }, n) => {
        const end =
          endsOpen && n === parts.length - 1 ? '' : endings === 'mixed' ? ending : endings;
        return `${indent}<${n}> ${word} end${trail}${end}`;
      });
      const toBytes = (content) =>
        iconv.encode(bom + content.join(''), encoding, { addBOM: false });
      return { lines, toBytes };
    });
});
