// graphql-js reads this as it loads, and otherwise runs its checks for developers on every value of a reply.
process.env['NODE_ENV'] ??= 'production';
