package metrics

import (
	"cmp"
	"net/http"
	"runtime/pprof"
	"strconv"
	"time"
)

// maxProfileSeconds bounds a CPU profile, of which there can be one at a time.
const maxProfileSeconds = 300

// Profile serves the Go runtime's profile that the path value "name" gives, as "go tool
// pprof" expects. Importing net/http/pprof would add routes to an embedding program's own server.
func Profile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if p := pprof.Lookup(name); p != nil {
		_ = p.WriteTo(w, 0) // the client has gone
		return
	} else if name != "profile" {
		http.NotFound(w, r)
		return
	}
	seconds, err := strconv.Atoi(cmp.Or(r.FormValue("seconds"), "30"))
	if err != nil || seconds < 1 || seconds > maxProfileSeconds {
		http.Error(w, "seconds must be from 1 to "+strconv.Itoa(maxProfileSeconds), http.StatusBadRequest)
		return
	}
	if err := pprof.StartCPUProfile(w); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	defer pprof.StopCPUProfile()
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-r.Context().Done():
	}
}
