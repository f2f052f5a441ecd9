export const year = (date) => date.getUTCFullYear();
