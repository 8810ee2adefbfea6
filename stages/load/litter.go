package load

import (
	"fmt"
	"path"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/runpipe/internal/slice"
)

const notAnImage = "not an image"

// litterReason says why a file or folder of this name is never data, or returns "".
func litterReason(name string, isFolder bool) string {
	if strings.HasPrefix(name, ".") {
		return "hidden"
	}
	name = strings.ToLower(name)
	switch name {
	case "__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information", "lost+found", "thumbs.db", "desktop.ini":
		return "made by the system"
	}
	switch path.Ext(name) {
	case ".bad", ".bak", ".backup", ".orig", ".old", ".tmp", ".swp", ".part", ".crdownload":
		return "a set-aside copy"
	}
	if strings.HasSuffix(name, "~") && !isFolder {
		return "a set-aside copy"
	}
	return ""
}

// excluder applies the globs of --exclude. Each is matched against the end of a path, from a slash on,
// so it means the same with or without wrapper folders.
type excluder []glob

type glob struct {
	pattern string
	folders string // the pattern for folders, if it names any
	reason  string
	matched atomic.Bool
}

const wildcards = `*?[]{}\`

func newExcluder(texts []string) (excluder, error) {
	e := make(excluder, len(texts))
	for i, text := range texts {
		if text == "" || !doublestar.ValidatePattern(text) {
			return nil, fmt.Errorf("--exclude %s is not a valid glob, such as '*Ambient*' or 's1/*.pgm'", quote(text))
		}
		g := &e[i]
		g.pattern, g.reason = labelText(strings.TrimPrefix(text, "./")), "--exclude "+quote(text)
		// A folder must be named outright or with a final slash: '1*' is meant for 1.pgm, not for the class 12.
		folder, hasSlash := strings.CutSuffix(g.pattern, "/")
		folder = strings.TrimSuffix(strings.TrimSuffix(folder, "/**"), "/*")
		if hasSlash || !strings.ContainsAny(folder, wildcards) {
			g.folders = folder
		}
	}
	return e, nil
}

// reason names the first glob that matches, or returns "".
func (e excluder) reason(path string, isFolder bool) (reason string) {
	if len(e) > 0 {
		path = labelText(path)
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

// listedReason is reason for a file that was not reached through its folders.
func (e excluder) listedReason(file string) string {
	reason := e.reason(file, false)
	for i := len(file) - 1; i > 0 && reason == "" && len(e) > 0; i-- {
		if file[i] == '/' {
			reason = e.reason(file[:i], true)
		}
	}
	return reason
}

// notes names the globs that have matched nothing, which are probably mistyped.
func (e excluder) notes() (notes []string) {
	for i := range e {
		if !e[i].matched.Load() {
			notes = append(notes, e[i].reason+" matches nothing (to match folders, end it with a slash)")
		}
	}
	return notes
}

// literal returns the glob that matches just this text.
func literal(text string) string {
	var glob strings.Builder
	for _, r := range text {
		if strings.ContainsRune(wildcards, r) {
			glob.WriteByte('\\')
		}
		glob.WriteRune(r)
	}
	return glob.String()
}

// excludeFlags returns the flags that leave out a few paths.
func excludeFlags(paths []string) string {
	return strings.Join(slice.Map(paths, func(p string) string { return "--exclude " + quote(literal(p)) }), " ")
}
