const todos = [];

export function add(title) {
  todos.push({ title });
}

export function all() {
  return todos;
}

export function complete(title) {
  const todo = todos.find((candidate) => candidate.title === title);
  if (!todo) throw new Error(`No todo is named ${title}`);
  todo.done = true;
}
