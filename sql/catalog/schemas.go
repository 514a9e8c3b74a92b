package catalog

// Schemas are those that a connector's records were declared against.
type Schemas struct {
	Value SchemaFiles `json:",omitempty"`
	Key   SchemaFiles `json:",omitempty"`
}

// SchemaFiles is a schema of Avro or Protobuf: the last file, after those that it refers to.
type SchemaFiles []SchemaFile

// SchemaFile is a file under the name by which others refer to it.
type SchemaFile struct {
	Name    string
	Content []byte
}

// Size returns the bytes of all the files.
func (files SchemaFiles) Size() (bytes int) {
	for _, f := range files {
		bytes += len(f.Name) + len(f.Content)
	}
	return bytes
}
