package access

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
)

// openPaths need no user and no known host, since a probe has neither. They show no data.
var openPaths = []string{"/healthz", "/readyz"}

type subjectKey struct{}

func subject(ctx context.Context) catalog.Subject {
	s, _ := ctx.Value(subjectKey{}).(catalog.Subject)
	return s
}

// User returns the name of the user whose request has this context. It is empty, which is no
// user's, unless the request has passed a Guard.
func User(ctx context.Context) string { return subject(ctx).Name }

// Superuser refuses the requests of all other users. It goes inside a Guard.
func Superuser(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := subject(r.Context()).CheckSuperuser("use this path"); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Guard passes on a request only if it is for a name of this server, does not come from a page of
// another site, and is a user's. Hosts lists names besides those that are always allowed.
//
// A browser sends its stored password, or reaches loopback, for any page that asks. So the first
// two checks matter with and without passwords.
func (d *Door) Guard(hosts []string, next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case slices.Contains(openPaths, r.URL.Path):
			next.ServeHTTP(w, r)
		case !d.answersTo(hosts, host):
			http.Error(w, fmt.Sprintf("this server does not answer to the name %.255q: allow it with --http-host", host), http.StatusMisdirectedRequest)
		case origins.Check(r) != nil || embedded(r):
			http.Error(w, "a request from another site is refused", http.StatusForbidden)
		case d.Check() != nil:
			http.Error(w, "the server is starting", http.StatusServiceUnavailable)
		default:
			d.authenticate(w, r, next)
		}
	})
}

// answersTo refuses a name that anyone could have pointed at this server, to read it from a page
// of that name. A request without one is no browser's.
func (d *Door) answersTo(hosts []string, host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	_, err := netip.ParseAddr(host)
	return err == nil || host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") ||
		slices.ContainsFunc(hosts, func(allowed string) bool { return strings.EqualFold(strings.TrimSuffix(allowed, "."), host) }) ||
		d.Certificate != nil && d.Certificate.Current().Leaf.VerifyHostname(host) == nil
}

// embedded reports a request that another site's page makes other than by a link. Go's check
// passes every GET, and one can start a profile or hold a stream open.
func embedded(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}

// authenticate takes a request without a user for root's.
func (d *Door) authenticate(w http.ResponseWriter, r *http.Request, next http.Handler) {
	user, password, given := r.BasicAuth()
	if !given {
		user = catalog.RootName
	}
	if verifier, needed := d.Challenge(user); needed && (!given || !verifier.Matches(password)) {
		message := "a user and a password are needed"
		if given {
			message = d.Refuse(user, r.RemoteAddr).Error()
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="weir", charset="UTF-8"`)
		http.Error(w, message, http.StatusUnauthorized)
		return
	}
	s, err := d.Catalog().User(user)
	if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), subjectKey{}, s)))
}
