/** PostgreSQL refuses to compare a uuid column with other text, so an id from outside is tested first. */
export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
