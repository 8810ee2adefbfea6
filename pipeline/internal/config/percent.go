package config

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// TOML holds only UTF-8, but a path may be any bytes. An experiment with such a path
// is written with encodedKey set, and then %XX in any of its text stands for one byte.
const encodedKey = "percent-encoded"

// mapAllText returns e with change applied to the dataset and to the text of every setting.
func (e Experiment) mapAllText(change func(string) string) Experiment {
	for _, s := range slices.Concat([]Setting{{Field: &e.Dataset}}, e.Settings()) {
		mapText(s, change)
	}
	return e
}

// percentEncoded returns e as TOML can hold it, and whether that is any different.
func (e Experiment) percentEncoded() (_ Experiment, needed bool) {
	encoded := e.mapAllText(func(text string) string {
		needed = needed || !utf8.ValidString(text)
		return strings.ReplaceAll(url.PathEscape(text), "%2F", "/")
	})
	if needed {
		return encoded, true
	}
	return e, false
}

func (e Experiment) percentDecoded() (_ Experiment, err error) {
	decoded := e.mapAllText(func(text string) string {
		plain, unescapeErr := url.PathUnescape(text)
		if unescapeErr != nil {
			err = fmt.Errorf("%q has a %% that stands for no byte; with %s = true, write it as %%25", text, encodedKey)
		}
		return plain
	})
	return decoded, err
}
