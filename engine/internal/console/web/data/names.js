// Every name and text that goes into SQL which the console writes is quoted here.

/** @typedef {{schema: string, name: string}} Name */

/** @param {string} name */
export function identifier(name) {
  return `"${name.replaceAll('"', '""')}"`;
}

/** @param {string} text */
export function literal(text) {
  return `'${text.replaceAll("'", "''")}'`;
}

/**
 * Returns a relation's name as SQL, which also tells it from every other.
 * @param {Name} relation
 */
export function qualified({ schema, name }) {
  return `${identifier(schema)}.${identifier(name)}`;
}

/**
 * Returns a relation's name for people.
 * @param {Name} relation
 */
export function label({ schema, name }) {
  return schema === "public" ? name : `${schema}.${name}`;
}
