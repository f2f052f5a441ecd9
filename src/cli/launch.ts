import { Bundle } from '../lazy/bundle';
import { defaultHome } from '../util/home';

const program = new Bundle('cli', defaultHome());
process.on('exit', () => program.saveCache());
program.run();
