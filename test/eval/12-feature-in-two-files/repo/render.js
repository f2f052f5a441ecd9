import { all } from './store.js';

export function render() {
  return all()
    .map((todo) => `[ ] ${todo.title}`)
    .join('\n');
}
