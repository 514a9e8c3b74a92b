package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed web
var files embed.FS

// policy lets a page load and ask for nothing but what this server has. With no Trusted Types
// policy allowed, the browser refuses to make markup or script of any string.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes does not defer to package mime, whose answers depend on the machine.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".txt":  "text/plain; charset=utf-8",
	".svg":  "image/svg+xml",
}

// mountFiles gives each file a route: the page is at /, and the others are under /console/.
func mountFiles(mux *http.ServeMux) error {
	return fs.WalkDir(files, "web", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		pattern := "GET /console" + strings.TrimPrefix(name, "web")
		if name == "web/index.html" {
			pattern = "GET /{$}"
		}
		mux.Handle(pattern, file{contentTypes[path.Ext(name)], fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)), string(content)})
		return nil
	})
}

type file struct{ contentType, tag, content string }

// ServeHTTP has the browser ask each time whether its copy is current, so that it never mixes
// the files of two versions of weir.
func (f file) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w.Header(), f.contentType, "private, no-cache")
	w.Header().Set("ETag", f.tag)
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(f.content))
}

// protect sets the headers that every answer has.
func protect(h http.Header, contentType, caching string) {
	h.Set("Content-Type", contentType)
	h.Set("Cache-Control", caching)
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
}
