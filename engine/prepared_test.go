package engine_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Drivers answer this error by preparing the statement again and running it a second time.
func TestAStatementWhoseColumnsHaveChangedHasNoEffect(t *testing.T) {
	s := servePair(t)
	s.exec("DECLARE c CURSOR WITH HOLD FOR SELECT 1")
	statements := []string{"INSERT INTO a VALUES (1) RETURNING *", "DELETE FROM a RETURNING *", "FETCH c"}
	for _, sql := range statements {
		if got := s.roundTrip(&pgproto3.Parse{Name: sql, Query: sql}); got != nil {
			t.Fatalf("preparing %s gave %s", sql, got)
		}
	}
	s.exec("ALTER TABLE a ADD COLUMN m int; CLOSE c; DECLARE c CURSOR WITH HOLD FOR SELECT 'first', 2")
	for _, sql := range statements {
		if got := fmt.Sprint(s.roundTrip(&pgproto3.Bind{PreparedStatement: sql}, &pgproto3.Execute{})); got != "[0A000]" {
			t.Errorf("%s gave %s", sql, got)
		}
	}
	s.expect("TABLE a", "0|NULL")
	s.expect("FETCH c", "first|2")
}

// By the tag a driver knows to forget the statements that it has prepared.
func TestDeallocateSaysWhetherItTookAll(t *testing.T) {
	s := servePair(t)
	for sql, want := range map[string]string{"DEALLOCATE p": "DEALLOCATE", "DEALLOCATE ALL": "DEALLOCATE ALL", "DISCARD ALL": "DISCARD ALL"} {
		if got := s.exec("PREPARE p AS SELECT 1; " + sql).tag; got != want {
			t.Errorf("%s has the tag %s", sql, got)
		}
	}
}
