package system

import "time"

// instant makes NULL of a time that has not come.
func instant(t time.Time) any {
	if t.IsZero() || t.UnixMicro() == 0 {
		return nil
	}
	return t
}

// backups lists the runs of this process. What a location holds is not asked.
func backups(s *scan) error {
	runs, _ := s.db.Backups()
	for _, r := range runs {
		state, reason := "done", ""
		if r.Err != nil {
			state, reason = "failed", r.Err.Error()
		} else if r.Finished.IsZero() {
			state = "running"
		}
		s.add(r.ID, r.Destination, state, r.Started, instant(r.Finished), r.Epoch, r.Files, r.Bytes, r.Done, r.Copied, r.Stall, reason)
	}
	return nil
}

func identity(s *scan) error {
	state, schedule := "running", "on"
	if s.Paused {
		state = "paused"
	}
	if s.Backups.Paused {
		schedule = "off"
	} else if s.db.Schedule() == nil {
		schedule = "none"
	}
	s.add(s.Lineage, s.RestoredFrom, state, schedule, s.Backups.Last, instant(time.UnixMicro(s.Backups.LastAt)))
	return nil
}
