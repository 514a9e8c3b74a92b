package session

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
)

// A loose setting is one that weir does not act on, and keeps only to show: an
// application's own, whose name has a dot, or one that tunes another database.

const (
	maxLooseSettings = 256
	maxLooseBytes    = 8 << 10
)

// tuningPrefixes start the names of the settings that tune RisingWave or PostgreSQL.
// Scripts that are written for those set them, and their results do not depend on them.
var tuningPrefixes = strings.Fields(`
	rw_ streaming_ batch_ enable_ force_ query_mode implicit_flush visibility_mode over_window_cache_policy max_split_range_gap
	create_compaction_group_for_mv sink_decouple backfill_rate_limit source_rate_limit sink_rate_limit dml_rate_limit bypass_cluster_limits
	work_mem maintenance_work_mem hash_mem_multiplier temp_buffers effective_ jit geqo cpu_ seq_page_cost random_page_cost
	max_parallel_ min_parallel_ parallel_ join_collapse_limit from_collapse_limit plan_cache_mode default_statistics_target log_ track_
	synchronous_commit synchronize_seqscans row_security check_function_bodies escape_string_warning xmloption
	default_tablespace default_table_access_method default_with_oids`)

func isTuning(name string) bool {
	return name != twoPhases && name != forceTwoPhases && slices.ContainsFunc(tuningPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isLoose(name string) bool { return strings.Contains(name, ".") || isTuning(name) }

func (s *session) setLoose(name, value string) error {
	_, had := s.values[name]
	switch {
	case len(name)+len(value) > maxLooseBytes:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a setting's name and value can take at most %d KiB", maxLooseBytes>>10)
	case !had && len(s.values) >= len(settings)+maxLooseSettings:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "too many settings: the limit is %d besides weir's own", maxLooseSettings)
	case !strings.Contains(name, "."):
		s.noticef("%q has no effect in weir", name)
	}
	s.values[name] = value
	return nil
}

// restoreLoose gives all of them the values that they once had. As in PostgreSQL, one that
// had none is empty from then on.
func (s *session) restoreLoose(values map[string]string) {
	for name := range s.values {
		if isLoose(name) {
			s.values[name] = values[name]
		}
	}
}
