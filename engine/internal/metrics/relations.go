package metrics

import (
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/diagnosis"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
)

// relationInstruments have a value for each source, table, view and sink. One whose state cannot be
// read is left out, since an error would lose the whole collection. The system views report it.
var relationInstruments = []instrument{
	{"weir_rows_in_total", "Changes that have entered a relation.", byReading(func(r dataflow.Reading) float64 { return float64(r.Work.RowsIn) })},
	{"weir_rows_out_total", "Changes that have left a relation.", byReading(func(r dataflow.Reading) float64 { return float64(r.Work.RowsOut) })},
	{"weir_busy_seconds_total", "Time that a relation's actors have worked.", byReading(func(r dataflow.Reading) float64 { return r.Work.Busy.Seconds() })},
	{"weir_blocked_seconds_total", "Time that a relation's actors have waited to send.", byReading(func(r dataflow.Reading) float64 { return r.Work.Blocked.Seconds() })},
	{"weir_busy_ratio", "The recent share of its time that a relation's busiest actor has worked.", byReading(func(r dataflow.Reading) float64 { return r.Load.Busy })},
	{"weir_backpressure_ratio", "The recent share of its time that a relation's most blocked actor has waited to send.", byReading(func(r dataflow.Reading) float64 { return r.Load.Blocked })},
	{"weir_lag_offsets", "Offsets that a relation has yet to read.", byStanding(func(_ *catalog.Relation, s diagnosis.Standing) (float64, bool) {
		return float64(s.Lag()), s.Lag() != kafka.Unknown
	})},
	{"weir_freshness_seconds", "The age of the oldest change that a relation may lack.", byStanding(func(_ *catalog.Relation, s diagnosis.Standing) (float64, bool) {
		return float64(s.Freshness) / float64(time.Second), s.Freshness != diagnosis.Unknown
	})},
	{"weir_held_back", "1 while something holds a relation back, with the kind of cause.", byRelation(func(s scene, r *catalog.Relation, report report) {
		if v, err := s.Verdict(r); err == nil {
			report(flag(v.Cause != diagnosis.Nothing), attribute.String("cause", string(v.Cause)))
		}
	})},
	{"weir_partition_lag_offsets", "Offsets of a partition that its last reader has yet to read.", byStatus(func(status kafka.Status, report report) {
		for _, p := range status.Partitions {
			if p.Lag != kafka.Unknown {
				report(float64(p.Lag), attribute.Int("partition", int(p.Partition)))
			}
		}
	})},
	{"weir_dead_letters_total", "Records that a source has refused.", byStatus(func(status kafka.Status, report report) {
		report(float64(status.DeadLetters + status.DeadLettersTrimmed))
	})},
	{"weir_sink_sent_changes_total", "Changes that a sink's destination has committed.", byBacklog(func(s diagnosis.Standing) int64 { return s.Backlog.Sent })},
	{"weir_sink_backlog_changes", "Changes that wait for a sink's destination.", byBacklog(func(s diagnosis.Standing) int64 { return s.Backlog.Changes })},
	{"weir_sink_backlog_bytes", "The size of a sink's outbox.", byBacklog(func(s diagnosis.Standing) int64 { return s.Backlog.Bytes })},
}

// byRelation leaves out a successor, which has the name of another, and temporary tables, whose names do not recur.
func byRelation(observe func(scene, *catalog.Relation, report)) func(scene, report) {
	return func(s scene, report report) {
		for _, r := range s.v.Catalog.All() {
			if r.Plan == nil && r.Connector == nil || r.Replaces != 0 || catalog.IsTemporary(r.Schema) {
				continue
			}
			observe(s, r, func(value float64, labels ...attribute.KeyValue) {
				report(value, append(labels, attribute.String("schema", r.Schema), attribute.String("relation", r.Name), attribute.String("kind", string(r.Kind)))...)
			})
		}
	}
}

func byReading(value func(dataflow.Reading) float64) func(scene, report) {
	return byRelation(func(s scene, r *catalog.Relation, report report) { report(value(s.Reading(r))) })
}

func byStanding(value func(*catalog.Relation, diagnosis.Standing) (_ float64, known bool)) func(scene, report) {
	return byRelation(func(s scene, r *catalog.Relation, report report) {
		if standing, err := s.Standing(r); err == nil {
			if v, known := value(r, standing); known {
				report(v)
			}
		}
	})
}

func byBacklog(value func(diagnosis.Standing) int64) func(scene, report) {
	return byStanding(func(r *catalog.Relation, s diagnosis.Standing) (float64, bool) {
		return float64(value(s)), r.Delivery != nil
	})
}

func byStatus(observe func(kafka.Status, report)) func(scene, report) {
	return byRelation(func(s scene, r *catalog.Relation, report report) {
		if status, err := s.Status(r); err == nil && r.Connector != nil {
			observe(status, report)
		}
	})
}
