import { getUser } from './users.js';

export const greeting = (id) => `Dear ${getUser(id).name}`;
