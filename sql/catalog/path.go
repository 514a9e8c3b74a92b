package catalog

import (
	"slices"
	"strings"
)

const (
	// TemporaryPrefix and a number name the schema that holds one session's temporary tables.
	TemporaryPrefix = "pg_temp_"
	// OwnTemporary is what the session itself may call it.
	OwnTemporary = "pg_temp"
)

// IsTemporary reports whether a schema is a session's.
func IsTemporary(schema string) bool { return strings.HasPrefix(schema, TemporaryPrefix) }

// IsSystem reports whether a schema is one of those that the server computes.
func IsSystem(schema string) bool {
	return schema == System || schema == Builtin || schema == Information
}

// Path returns those of a user's search_path that exist, and that the user may use.
func (c *Catalog) Path(setting []string, user string) (path []string) {
	subject := c.SubjectNamed(user)
	for _, name := range setting {
		if name == "$user" {
			if name = user; IsSystem(name) {
				continue // it is no schema of that user's
			}
		}
		if (IsSystem(name) || c.HasSchema(name) && !IsTemporary(name)) && !slices.Contains(path, name) && subject.Has(c.SchemaObject(name), Usage) {
			path = append(path, name)
		}
	}
	return path
}

// Searched returns the schemas in which a relation's name is looked for: the session's
// temporary one if it exists, Builtin unless the path gives it a place, and the path.
func (c *Catalog) Searched(path []string, temporary string) (schemas []string) {
	if c.HasSchema(temporary) {
		schemas = append(schemas, temporary)
	}
	if !slices.Contains(path, Builtin) {
		schemas = append(schemas, Builtin)
	}
	return append(schemas, path...)
}
