import { defaultHome } from '../util/home';
import { Bundle } from '../util/lazy/bundle';

const program = new Bundle('cli', defaultHome());
process.on('exit', () => program.saveCache());
program.run();
