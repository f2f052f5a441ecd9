import { go } from './go';
import { java } from './java';
import { javascript, typescript } from './javascript';
import type { Language } from './language';
import { python } from './python';
import { rust } from './rust';

export const LANGUAGES: Language[] = [javascript, typescript, python, go, rust, java];
