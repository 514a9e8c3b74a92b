package stmt

import "github.com/weirdb/weir/sql/catalog"

// ShowSetting returns a setting, or every setting if Name is empty.
type ShowSetting struct{ Name string }

// ShowColumns lists a relation's columns.
type ShowColumns struct{ Relation *catalog.Relation }

// ShowCreate returns the statement that created a relation.
type ShowCreate struct{ Relation *catalog.Relation }

// ShowNames lists the names of relations or of schemas, in order.
type ShowNames struct{ Names []string }

// ShowIndexes lists the indexes on a relation, or all of them if that is nil.
type ShowIndexes struct{ Relation *catalog.Relation }

// ShowFunctions lists the functions that users have created.
type ShowFunctions struct{}

// ShowJobs lists them.
type ShowJobs struct{}

// Explain returns a plan as text.
type Explain struct{ Lines []string }

// Analyze watches a relation run, and returns its plan as text with what it saw.
type Analyze struct{ Relation *catalog.Relation }

func (*ShowSetting) statement()   {}
func (*ShowColumns) statement()   {}
func (*ShowCreate) statement()    {}
func (*ShowNames) statement()     {}
func (*ShowIndexes) statement()   {}
func (*ShowFunctions) statement() {}
func (*ShowJobs) statement()      {}
func (*Explain) statement()       {}
func (*Analyze) statement()       {}
