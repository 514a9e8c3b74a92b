package ddl

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/weirdb/weir/sql/parser"
)

func TestTidy(t *testing.T) {
	for sql, want := range map[string]string{
		"create table t (\n  name varchar(3) primary key, -- short\n  \"Of\" date[] default '{ }' ,varchar struct<value varchar>\n) append only":  `CREATE TABLE t (name varchar(3) PRIMARY KEY, "Of" DATE[] DEFAULT '{ }', varchar STRUCT<value varchar>) APPEND ONLY`,
		"create source s (a varchar,b map(varchar,int)) with (connector=kafka, topic = order) format plain encode json (timestamp.unit = second)": "CREATE SOURCE s (a CHARACTER VARYING, b MAP(CHARACTER VARYING, INT)) WITH (connector=kafka, topic = order) FORMAT PLAIN ENCODE JSON (timestamp.unit = second)",
		"create view data as select coalesce(t.order, 1 -/**/-1) as year, sum(x) over(order by day) from t left join u using (key)":               "CREATE VIEW data AS SELECT coalesce(t.order, 1 - -1) AS year, sum(x) OVER(ORDER BY day) FROM t LEFT JOIN u USING (key)",
		"create index i on t (value desc nulls last) include (text)":                                                                              "CREATE INDEX i ON t (value DESC NULLS LAST) INCLUDE (text)",
	} {
		if got, err := Tidy(sql); got != want || err != nil {
			t.Errorf("%s\ngave %s, %v\nwant %s", sql, got, err, want)
		}
	}
}

// Each CREATE of the transcripts parses to the same tree once it is tidy.
func TestTidyKeepsTheMeaning(t *testing.T) {
	creates := regexp.MustCompile(`(?ims)^CREATE (TABLE|SOURCE|VIEW|MATERIALIZED|INDEX|SINK) .*?;$`)
	places := regexp.MustCompile(`"(\w*(location|Position)":-?\d+|QueryText":"(\\.|[^"\\])*"),?`)
	tree := func(sql string) string {
		statements, err := parser.Parse(sql)
		if err != nil {
			return ""
		}
		text, err := json.Marshal(statements[0].Syntax)
		if err != nil {
			t.Fatal(err)
		}
		return places.ReplaceAllString(string(text), "")
	}
	paths, _ := filepath.Glob("../../../testdata/sql/*.sql") // whose pattern is valid
	if len(paths) == 0 {
		t.Fatal("found no transcripts")
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, sql := range creates.FindAllString(string(content), -1) {
			if want := tree(sql); want != "" {
				if tidy, err := Tidy(sql); err != nil || tree(tidy) != want {
					t.Errorf("%s\nbecame %s, %v", sql, tidy, err)
				}
			}
		}
	}
}
