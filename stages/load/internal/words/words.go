// Package words spells the names in a dataset, and the phrases of the messages about it.
package words

import (
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/prose"
)

// Quote returns text as it is typed in a shell. It quotes even a plain word, to set it off from the sentence round it.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Count returns a number with its noun, as in "1 class" and "2 classes".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }

// Some names the first few items and counts the rest.
func Some(items []string) string { return prose.Few(items, 3) }

// Cause strips the operation and the path from a file system's error, since a message gives the relative path itself.
func Cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// Decode returns a name as UTF-8, which the tables and reports need. A name that is not UTF-8 already
// is read in the legacy encoding, so different names stay different.
func Decode(name string, legacy *charmap.Charmap) string {
	if !utf8.ValidString(name) {
		name, _ = legacy.NewDecoder().String(name) // every byte has a character
	}
	return name
}

// AsText is [Decode] for the name of a file, whose legacy encoding is taken to be Latin-1.
func AsText(name string) string { return Decode(name, charmap.ISO8859_1) }

// Normal gives a name one spelling, whichever system wrote its accents.
func Normal(name string) string { return norm.NFC.String(AsText(name)) }

// Folded is [Normal] without the letter case.
func Folded(name string) string { return strings.ToLower(Normal(name)) }
