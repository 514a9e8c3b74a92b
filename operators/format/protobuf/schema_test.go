package protobuf

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/catalog"
)

func TestImportsThatARegistryKnowsNeedNoReference(t *testing.T) {
	source := `syntax = "proto3";`
	for dir, names := range map[string]string{
		"confluent":       "meta type/decimal",
		"google/protobuf": "any api descriptor duration empty field_mask source_context struct timestamp type wrappers",
		"google/type": "calendar_period color date datetime dayofweek decimal expr fraction interval latlng money month " +
			"phone_number postal_address quaternion timeofday",
	} {
		for name := range strings.FieldsSeq(names) {
			source += fmt.Sprintf(`import "%s/%s.proto";`, dir, name)
		}
	}
	source += "message Visit { google.type.DateTime at = 1; google.type.DayOfWeek day = 2; google.type.PostalAddress place = 3; }"
	if _, err := Parse(t.Context(), catalog.SchemaFiles{{Name: "visit.proto", Content: []byte(source)}}); err != nil {
		t.Fatal(err)
	}
}
