package load

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/prose"
)

// quote returns text as it is typed in a shell. It quotes even a plain word, to set it off from the sentence round it.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func count(n int, noun string) string { return english.Plural(n, noun, "") }
func some(items []string) string      { return prose.Few(items, 3) }

// cause strips the operation and the path from a file system's error: a message gives the relative path itself.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
