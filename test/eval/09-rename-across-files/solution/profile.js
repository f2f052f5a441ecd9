import { getUser } from './users.js';

export const title = (id) => getUser(id).name.toUpperCase();
