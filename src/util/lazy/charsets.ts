export { default as chardet } from 'chardet';
export { default as iconv } from 'iconv-lite';
