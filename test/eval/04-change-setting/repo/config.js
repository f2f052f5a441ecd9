export const config = {
  host: 'localhost',
  port: 3000,
  retries: 3,
};
