package load

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/vocab"
	"example.com/runpipe/stages/load/internal/words"
)

var errPairs = errors.New("it lists pairs of images, not images with their labels. " +
	"Give the images as the dataset, and this file as --split pairs:path=FILE")

// mostRows reports whether more than half of a list's rows pass the test. That leaves room for a heading or a slip.
func mostRows(list *listfile.List, test func(listfile.Row) bool) bool {
	return 2*len(slice.Where(list.Rows, test)) > len(list.Rows)
}

func namesImages(list *listfile.List, column int) bool {
	return mostRows(list, func(r listfile.Row) bool { return filekind.NamedImage(r.Cell(column)) })
}

// listsPairs reports whether each row has two images. A second column of images may also hold masks or
// originals, so beside a column of labels it counts only if some image is in both.
func listsPairs(list *listfile.List) bool {
	if !namesImages(list, list.Paths) {
		return false
	}
	labels := slices.Concat(vocab.Label, vocab.Vague).In(list.Header)
	for other := range list.Width() {
		if other == list.Paths || !namesImages(list, other) {
			continue
		}
		if list.Header == nil && other == 1 || list.Header != nil && (labels < 0 || labels == other) {
			return true
		}
		firsts := placesOf(list.Cells(list.Paths), unchanged)
		if slices.ContainsFunc(list.Rows, func(r listfile.Row) bool {
			_, inBoth := firsts[r.Cell(other)]
			return inBoth && r.Cell(other) != r.Cell(list.Paths)
		}) && mostRows(list, func(r listfile.Row) bool { return isVerdict(r.Cells[len(r.Cells)-1]) || isVerdict(r.Cell(labels)) }) {
			return true
		}
	}
	return false
}

func isVerdict(cell string) bool {
	_, ok := vocab.Same(cell)
	return ok
}

// isLFWPair reports whether a row is "name 1 4" or "name 1 other 2", as in LFW's pairs.txt.
func isLFWPair(r listfile.Row) bool {
	_, isPair := parseLFWPair(r.Cells)
	return isPair && !vocab.LooksLikePath(r.Cells[0]) && whole(r.Cells[0]) < 0
}

// whyNoFiles explains a list, which lies in the folder dir, of whose rows none names a file.
func (s *builder) whyNoFiles(list *listfile.List, files []listedFile, dir string) error {
	at := min(1, len(files)-1) // the first row may be a heading
	if list.Header != nil || vocab.LooksLikePath(list.Rows[0].Cell(list.Paths)) {
		at = 0
	}
	row, file := list.Rows[at], files[at]
	written := row.Cell(list.Paths)
	start := fmt.Sprintf("none of its %s names a file that exists (line %d: %s)", words.Count(len(list.Rows), "row"), row.Number, written)
	imageCell := slices.IndexFunc(row.Cells, filekind.NamedImage)
	switch {
	case mostRows(list, isLFWPair):
		return errPairs
	case !filekind.NamedImage(written) && imageCell >= 0:
		return fmt.Errorf("%s.\nThe paths seem to be in column %d; "+
			"add a header in which that column is called path, and the labels' column label", start, imageCell+1)
	case written != "" && file.Mode.IsDir():
		return fmt.Errorf("%s.\nIts rows name folders, and a list has a row for each image; "+
			"if these folders are the classes, give the folder above them as the dataset", start)
	case strings.Contains(written, "://"):
		return fmt.Errorf("%s.\nIts rows are addresses on the web; download the images, and list their paths", start)
	case file.Err != nil && !errors.Is(file.Err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", start, file.Err)
	case s.options.Root != "":
		return fmt.Errorf("%s.\nNo end of that path leads to a file in --root %s; give the folder that holds the images",
			start, s.options.Root)
	}
	if folder := folderHolding(s.tree, dir, slashed(written)); folder != "" {
		start += fmt.Sprintf(".\nThat file is in %s/, and paths start from the list's own folder", folder)
		if top, onDisk := s.tree.(tree.Disk); onDisk {
			return fmt.Errorf("%s; add --root %s", start, words.Quote(filepath.Join(string(top), folder)))
		}
		return fmt.Errorf("%s; unpack the archive, and name that folder with --root", start)
	}
	if !vocab.LooksLikePath(written) && len(row.Cells) != 2 && list.Header == nil {
		return fmt.Errorf("%s.\nIt does not look like a list of images, "+
			"which has a path and a label on each line, parted by a comma, a tab or a space. "+
			"If it is a table of features, name their columns with --features", start)
	}
	return fmt.Errorf("%s.\nPaths start from the list's own folder; if the images are elsewhere, give their folder with --root DIR", start)
}

// folderHolding searches the nearest folders below dir for one from which the listed name leads to a file. It returns "" if there is none.
func folderHolding(t tree.Tree, dir, name string) string {
	const mostFolders = 50
	finder, queue := &speller{tree: t}, []string{dir}
	for tried := 0; len(queue) > 0 && tried < mostFolders; tried++ {
		dir, queue = queue[0], queue[1:]
		if finder.exists(path.Join(dir, name)) {
			return dir
		}
		children, _ := t.List(dir) // a folder that cannot be listed is not the one
		for _, c := range children {
			if c.Mode.IsDir() && tree.LitterReason(c.Name, true) == "" {
				queue = append(queue, path.Join(dir, c.Name))
			}
		}
	}
	return ""
}
