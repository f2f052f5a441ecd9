import { getUsr } from './users.js';

export const title = (id) => getUsr(id).name.toUpperCase();
