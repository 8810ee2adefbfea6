package forget

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/model"
)

// This file looks at what no run's record covers. Nothing that it finds is ever removed.

// inOtherFiles looks through the artifacts.
// If they are a folder of the user's own, such as a home folder, it looks only in runs/ and jobs/.
func (s *search) inOtherFiles(ctx context.Context) error {
	roots := []string{s.artifacts}
	if !store.IsPrivate(s.artifacts) {
		roots = []string{filepath.Join(s.artifacts, config.RunsFolder), filepath.Join(s.artifacts, config.JobsFolder)}
	}
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, fs.ErrNotExist) || s.ours[runfiles.RealPath(path)]:
		case err != nil:
			return err
		case path == store.Dir(s.artifacts) || path == filepath.Join(s.artifacts, runfiles.ElsewhereFolder):
			return fs.SkipDir
		case entry.IsDir() && slices.Contains(s.labels, entry.Name()) && !slices.Contains(roots, filepath.Clean(path)):
			s.Others = append(s.Others, Trace{Path: path, Why: "it is a folder with their name"})
			return fs.SkipDir
		case entry.IsDir():
			s.inCopy(path, s.labels)
		case entry.Type().IsRegular():
			if found := s.inFile(ctx, path); found.sure {
				s.Others = append(s.Others, Trace{Path: path, Why: found.why})
			} else if found.why != "" {
				s.Unsure = append(s.Unsure, Trace{Path: path, Why: found.why})
			}
		}
		return nil
	}
	for _, root := range roots {
		// The separator makes the walk follow the root, if that is a link.
		if err := filepath.WalkDir(root+string(filepath.Separator), visit); err != nil {
			return err
		}
	}
	return nil
}

// beside looks for runs next to the paths, which is where a baseline is usually copied or renamed to.
// Such a run may be another project's, whose labels mean other people, so only its images count.
func (s *search) beside(paths []string) {
	parents := slice.Map(paths, func(path string) string { return filepath.Dir(filepath.Clean(path)) })
	slices.Sort(parents)
	for _, parent := range slices.Compact(parents) {
		for _, folder := range filesIn(parent, "*") {
			s.inCopy(folder, nil)
		}
	}
}

// inCopy lists a run that the artifacts do not know of, if its record has one of the labels or an image of the people's.
func (s *search) inCopy(folder string, labels []string) {
	if !runfiles.HoldsRun(folder) {
		return
	}
	r := runfiles.Read(folder)
	recorded, known := r.People()
	if !known || len(r.Begun) > 0 || !s.markOurs(folder) {
		return
	}
	s.markFiles(r)
	if s.among(recorded, labels) != "" {
		s.Others = append(s.Others, Trace{Path: folder, Why: "it is a run that had them, which was copied, moved or made elsewhere"})
		s.copies++
	}
}

// inFile knows models, tables and text.
func (p *people) inFile(ctx context.Context, path string) finding {
	if _, err := table.FormatOf(path); err == nil {
		if found := p.inTable(ctx, path); found.why != "" {
			return found
		}
	}
	head := headOf(path)
	if bytes.HasPrefix(head, []byte("runpipe model")) {
		return p.inModel(path)
	}
	if !bytes.Contains(head, []byte{0}) {
		if text, _ := os.ReadFile(path); p.asWord().Match(text) {
			return finding{why: "their label is a word in it"}
		}
	}
	return finding{}
}

// asWord matches any of the labels, but not s1 in s10.
func (p *people) asWord() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\pL\pN])(?:` + strings.Join(slice.Map(p.labels, regexp.QuoteMeta), "|") + `)(?:$|[^\pL\pN])`)
}

func (p *people) inModel(path string) finding {
	m, err := model.Open(path)
	switch {
	case err != nil:
		return finding{why: "it is a model that cannot be read"}
	case slices.ContainsFunc(p.labels, m.HasMet):
		return finding{"it is a model that was trained on them", true}
	}
	for label := range p.otherLabels {
		if m.HasMet(label) {
			return finding{why: "it is a model of a label that an image of theirs has had"}
		}
	}
	return finding{}
}

// inTable looks at a table's labels, and at the folders in its paths.
func (p *people) inTable(ctx context.Context, path string) (found finding) {
	columns := []string{"label", "predicted", "path", "path1", "path2"}
	const firstPath = 2
	isTheirs := func(label string) bool { return slices.Contains(p.labels, label) }
	// A file that is no table has no rows to find.
	_ = table.ScanColumns(ctx, path, columns, columns, func(fields []string) {
		for i, field := range fields {
			switch {
			case found.sure:
			case i < firstPath && isTheirs(field):
				found = finding{"it is a table with their rows", true}
			case i < firstPath && p.otherLabels[field] || i >= firstPath && isTheirs(filepath.Base(filepath.Dir(field))):
				found.why = "it is a table with a label or a folder that an image of theirs has had"
			}
		}
	})
	return found
}

// headOf returns the start of a file, or nothing if it cannot be read.
func headOf(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 1024))
	return head
}
