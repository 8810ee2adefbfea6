package load

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/layout"
	"example.com/runpipe/stages/load/internal/words"
)

// labelByPattern takes the labels from --label, if it is given. An image that it does not match is a bad file.
func (s *builder) labelByPattern() error {
	pattern, err := s.options.labelPattern()
	if pattern == nil {
		return err
	}
	classes, labelOf := map[string]bool{}, matcher(s.Files, pattern)
	var samples []string
	var unmatched []File
	matched := s.Files[:0]
	for _, f := range s.Files {
		if f.Label = labelOf(f); f.Label == "" && s.options.Need != NoLabels {
			unmatched = append(unmatched, f)
			continue
		}
		if !classes[f.Label] && s.isImage(f) {
			classes[f.Label] = true
			if len(samples) < 2 {
				samples = append(samples, fmt.Sprintf("%s is %q", f.Path, f.Label))
			}
		}
		matched = append(matched, f)
	}
	s.Files, unmatched = matched, s.imagesAmong(unmatched)
	flag := "--label " + words.Quote(s.options.Label)
	paths := slice.Map(unmatched, func(f File) string { return f.relative })
	for _, f := range unmatched {
		s.bad = append(s.bad, Skip{f.Path, flag + " finds no label in its path"})
	}
	if len(classes) == 0 && len(paths) > 0 {
		return fmt.Errorf("%s matches none of the images (%s).\n%s", flag, words.Some(paths), layout.LabelExamples("", paths))
	}
	s.notef("%s gives %s: %s", flag, words.Count(len(classes), "class"), strings.Join(samples, ", "))
	return nil
}

// matcher returns the function that finds a pattern's first group in a file's relative path. A pattern
// that matches none of those is meant for a list's paths as they are written, with the folders that they share.
func matcher(files []File, pattern *regexp.Regexp) func(File) string {
	relative := func(f File) string { return layout.LabelIn(f.relative, pattern) }
	if slices.ContainsFunc(files, func(f File) bool { return relative(f) != "" }) {
		return relative
	}
	return func(f File) string { return layout.LabelIn(slashed(f.Path), pattern) }
}
