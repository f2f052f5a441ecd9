import { all } from './store.js';

export function render() {
  return all()
    .map((todo) => `[${todo.done ? 'x' : ' '}] ${todo.title}`)
    .join('\n');
}
