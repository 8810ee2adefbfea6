package tree

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/words"
)

// Excluder applies the globs of --exclude. Each is matched against the end of a path, from a slash on,
// so it means the same with or without wrapper folders.
type Excluder []glob

type glob struct {
	pattern string
	folders string // the pattern for folders, if it names any
	reason  string
	matched atomic.Bool
}

const wildcards = `*?[]{}\`

// NewExcluder checks the globs.
func NewExcluder(texts []string) (Excluder, error) {
	e := make(Excluder, len(texts))
	for i, text := range texts {
		if text == "" || !doublestar.ValidatePattern(text) {
			return nil, fmt.Errorf("--exclude %s is not a valid glob, such as '*Ambient*' or 's1/*.pgm'", words.Quote(text))
		}
		g := &e[i]
		g.pattern, g.reason = words.Normal(strings.TrimPrefix(text, "./")), "--exclude "+words.Quote(text)
		// A folder must be named outright or with a final slash: '1*' is meant for 1.pgm, not for the class 12.
		folder, hasSlash := strings.CutSuffix(g.pattern, "/")
		folder = strings.TrimSuffix(strings.TrimSuffix(folder, "/**"), "/*")
		if hasSlash || !strings.ContainsAny(folder, wildcards) {
			g.folders = folder
		}
	}
	return e, nil
}

// Reason names the first glob that matches, or returns "".
func (e Excluder) Reason(path string, isFolder bool) (reason string) {
	if len(e) > 0 {
		path = words.Normal(path)
	}
	for i := range e {
		g := &e[i]
		pattern := g.pattern
		if isFolder {
			pattern = g.folders
		}
		for tail, more := path, pattern != ""; more; _, tail, more = strings.Cut(tail, "/") {
			if doublestar.MatchUnvalidated(pattern, tail) {
				g.matched.Store(true)
				if reason == "" {
					reason = g.reason
				}
				break
			}
		}
	}
	return reason
}

// ListedReason is Reason for a file that was not reached through its folders.
func (e Excluder) ListedReason(file string) string {
	reason := e.Reason(file, false)
	for i := len(file) - 1; i > 0 && reason == "" && len(e) > 0; i-- {
		if file[i] == '/' {
			reason = e.Reason(file[:i], true)
		}
	}
	return reason
}

// Notes names the globs that have matched nothing, which are probably mistyped.
func (e Excluder) Notes() (notes []string) {
	for i := range e {
		if !e[i].matched.Load() {
			notes = append(notes, e[i].reason+" matches nothing (to match folders, end it with a slash)")
		}
	}
	return notes
}

// Literal returns the glob that matches just this text.
func Literal(text string) string {
	var glob strings.Builder
	for _, r := range text {
		if strings.ContainsRune(wildcards, r) {
			glob.WriteByte('\\')
		}
		glob.WriteRune(r)
	}
	return glob.String()
}

// ExcludeFlags returns the flags that leave out a few paths.
func ExcludeFlags(paths []string) string {
	return strings.Join(slice.Map(paths, func(p string) string { return "--exclude " + words.Quote(Literal(p)) }), " ")
}
