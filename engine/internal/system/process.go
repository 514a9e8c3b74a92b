package system

import (
	"strings"
	"time"
)

// These views describe the running process. They are not stored, and start empty.

func epochs(s *scan) error {
	for _, e := range s.db.Epochs() {
		if e.Epoch <= s.Epoch {
			s.add(int64(e.Epoch), e.Ended, e.Durable, e.Sealed.Sub(e.Ended), e.Durable.Sub(e.Sealed), int64(e.Keys), int64(e.Bytes))
		}
	}
	return nil
}

func memory(s *scan) error {
	for _, u := range s.db.Budget.Usage() {
		s.add(u.Pool.String(), u.Owner, u.Bytes, s.db.Budget.Limit(u.Pool))
	}
	return nil
}

func blocked(s *scan) error {
	for _, w := range s.db.Waits.List() {
		s.add(w.Waiter, w.Kind, w.Object, strings.Join(w.Holders(), ", "), w.Since, time.Since(w.Since))
	}
	return nil
}
