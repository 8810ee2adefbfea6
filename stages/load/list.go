package load

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/vocab"
	"example.com/runpipe/stages/load/internal/words"
)

// readListFile reads a list, which on disk may also be a table. It names any other kind of file for what it is.
// IsImage tells a row whose path starts with "# " from a remark.
func readListFile(t tree.Tree, name string, parse listfile.Parser, isImage func(path string) bool) (*listfile.List, error) {
	if t.Stat(name).Mode.IsDir() {
		return nil, errors.New("it is a folder, not a list")
	}
	folder, onDisk := t.(tree.Disk)
	if t.Stat(name).IsFile() { // a look at the head of a pipe would use it up
		switch kind := filekind.Of(tree.Head(t, name)); {
		case onDisk && (kind == filekind.ArrowFile || kind == filekind.ArrowStream || kind == filekind.Parquet):
			return listfile.Read(folder.Path(name))
		case kind != filekind.Other:
			return nil, kind.Refusal("a list of images")
		}
	}
	data, err := tree.ReadWhole(t, name, new([]byte))
	if err != nil {
		return nil, words.Cause(err)
	}
	return parse(data, isImage)
}

// readListAbout reads a list that says more about images that are known already.
func readListAbout(file string, paths []string) (*listfile.List, error) {
	return readListWith(listfile.Parse, file, paths)
}

func readListWith(parse listfile.Parser, file string, paths []string) (*listfile.List, error) {
	marked := slice.Map(slice.Filter(paths, func(p string) bool { return strings.HasPrefix(p, "#") }), cleanPath)
	slices.Sort(marked)
	return readListFile(tree.Disk("."), file, parse, func(written string) bool {
		_, found := slices.BinarySearch(marked, cleanPath(written))
		return found
	})
}

// readListOfImages reads a list in s.tree whose paths lead to the dataset's images.
func (s *builder) readListOfImages(name string) (*listfile.List, error) {
	finder, dir := &speller{tree: s.tree}, path.Dir(name)
	if s.options.Root != "" {
		finder.tree, dir = tree.Disk(s.options.Root), "."
	}
	return readListFile(s.tree, name, listfile.Parse, func(written string) bool {
		return finder.exists(path.Join(dir, slashed(written)))
	})
}

// readList fills s from the list file of this name in s.tree.
func (s *builder) readList(ctx context.Context, name string) error {
	list, err := s.readListOfImages(name)
	if err != nil {
		return err
	}
	return s.readRows(ctx, list, name)
}

// readRows fills s from a list, whose file has this name.
func (s *builder) readRows(ctx context.Context, list *listfile.List, name string) error {
	if listsPairs(list) {
		return errPairs
	}
	files, err := s.findListed(ctx, list, path.Dir(name))
	if err != nil {
		return err
	}
	s.listed, s.named = true, make(map[string]bool, len(files))
	var present []string
	for _, f := range files {
		s.named[f.location] = true
		if f.IsFile() && tree.LitterReason(path.Base(f.location), false) == "" {
			present = append(present, f.location)
		}
	}
	if len(present) == 0 {
		return s.whyNoFiles(list, files, path.Dir(name))
	}
	labels, err := s.labelColumn(list)
	if err != nil && (s.options.Need != NoLabels || s.options.LabelColumn != "") {
		return err
	}
	labelIsLast := labels >= 0 && labels == len(list.Header)-1 ||
		list.Header == nil && slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return labels >= 0 && len(r.Cells) == labels+1 })
	root, lines, headings := commonFolder(present), make(map[string]int, len(present)), list.Header
	s.flaws = map[int]string{}
	for i, row := range list.Rows {
		f := File{Path: files[i].path, Label: vocab.Value(row.Cell(labels)), location: files[i].location, row: i}
		f.relative = words.AsText(strings.TrimPrefix(f.location, root))
		problem := ""
		switch reason := s.exclusion(f, root); {
		case f.Path == "":
			f.Path, problem = path.Base(name), "the row has no path"
		case reason != "":
			s.Skipped = append(s.Skipped, Skip{f.Path, reason})
			continue
		case files[i].Err != nil && len(lines) == 0 && list.Header == nil && mayBeHeading(row):
			s.notef("line %d names no file, and is taken as a heading: %s", row.Number, strings.Join(row.Cells, ", "))
			headings = row.Cells
			continue
		case files[i].Err != nil && s.options.SkipBad && (f.Label != "" || s.options.Label != ""): // a split may count it as a failure
			s.Files, s.flaws[i] = append(s.Files, f), fmt.Sprintf("line %d: %v", row.Number, files[i].Err)
			continue
		case files[i].Err != nil:
			problem = files[i].Err.Error()
		case !files[i].IsFile():
			problem = "not a file"
		case f.Label == "" && s.options.Label == "" && s.options.Need != NoLabels:
			problem = "the row has no label"
		case labelIsLast && len(row.Cells) > labels+1:
			problem = "the row has more cells than the others; put quotes round a label that holds the separator"
		case lines[f.location] != 0:
			problem = fmt.Sprintf("already listed on line %d", lines[f.location])
		default:
			lines[f.location] = row.Number
			s.Files = append(s.Files, f)
			continue
		}
		s.bad = append(s.bad, Skip{f.Path, fmt.Sprintf("line %d: %s", row.Number, problem)})
	}
	s.keepListColumns(list, headings, labels)
	return nil
}

// mayBeHeading reports whether a row, in a list that has no known header, holds words and not a path.
// 000001 is a path without its suffix.
func mayBeHeading(row listfile.Row) bool {
	first := row.Cell(0)
	isHeading := slices.Concat(vocab.Label, vocab.Vague, vocab.Role, vocab.Fold).Has
	return !vocab.LooksLikePath(first) && (!strings.ContainsAny(first, `/\0123456789`) || slices.ContainsFunc(row.Cells, isHeading))
}

// exclusion says why a listed file is left out as litter or by --exclude, or returns "". The folders that all the
// files share, root, are not the dataset's, but a glob may name a file by its whole path as the list writes it.
func (s *builder) exclusion(f File, root string) string {
	reason := tree.LitterReason(path.Base(f.location), false)
	if reason != "" || len(s.exclude) == 0 {
		return reason
	}
	if reason = s.exclude.ListedReason(f.relative); reason == "" {
		reason = s.exclude.Reason(f.Path, false)
	}
	if reason == "" && root != "" {
		reason = s.exclude.Reason(slashed(f.Path), false)
	}
	return reason
}

// keepListColumns makes a column of each of a list's columns besides the paths and the labels.
func (s *builder) keepListColumns(list *listfile.List, headings []string, labels int) {
	if slices.ContainsFunc(s.Files, func(f File) bool { return f.Path != list.Rows[f.row].Cell(list.Paths) }) {
		name := listfile.Row{Cells: headings}.Cell(list.Paths)
		if name == "" || strings.EqualFold(name, "path") {
			name = "listed_path"
		}
		// This lets the results still be merged with the list.
		s.Columns = append(s.Columns, stages.Column{Name: name, Values: list.Cells(list.Paths)})
	}
	if headings == nil && hasRolesThird(list) {
		headings = []string{"", "", "role"}
	}
	s.Columns = append(s.Columns, furtherColumns(list, headings, labels)...)
}

// hasRolesThird reports whether a list without a header has train or test as the third cell of every row.
func hasRolesThird(list *listfile.List) bool {
	return !slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return !vocab.IsRole(r.Cell(2)) })
}
