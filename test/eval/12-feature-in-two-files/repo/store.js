const todos = [];

export function add(title) {
  todos.push({ title });
}

export function all() {
  return todos;
}
