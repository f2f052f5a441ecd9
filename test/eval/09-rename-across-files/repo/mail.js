import { getUsr } from './users.js';

export const greeting = (id) => `Dear ${getUsr(id).name}`;
