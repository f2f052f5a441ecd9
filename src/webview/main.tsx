import { render } from 'preact';
import { App } from './app';
import { keepChordsOutOfFields } from './chords';

keepChordsOutOfFields();
render(<App />, document.body);
