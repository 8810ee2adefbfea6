package load

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
)

// ReadSplitFiles reads what --split file:path=F names: one split file, or those of a folder in natural order.
func ReadSplitFiles(path string, index *stages.Index) ([]stages.SplitFile, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		rows, err := ReadSplit(path, index)
		return []stages.SplitFile{{Rows: rows}}, err
	}
	names, err := splitFileNames(path)
	if err != nil {
		return nil, err
	}
	if err := stages.CheckFoldCount(len(names), index); err != nil {
		return nil, err
	}
	files := make([]stages.SplitFile, len(names))
	for i, name := range names {
		rows, err := ReadSplit(filepath.Join(path, name), index)
		if err != nil {
			return nil, err
		}
		files[i] = stages.SplitFile{Name: name, Rows: rows}
	}
	return files, nil
}

// splitFileNames lists a folder's files in natural order, less its readme and what file managers leave there.
func splitFileNames(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		name := strings.ToLower(e.Name())
		isLitter := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "readme") || name == "thumbs.db" || name == "desktop.ini"
		if !e.IsDir() && !isLitter {
			names = append(names, e.Name())
		}
	}
	if len(names) > 0 {
		slices.SortFunc(names, natural.Compare)
		return names, nil
	}
	const empty = "the folder holds no files; name a folder with a split file for each fold"
	if at := slices.IndexFunc(entries, os.DirEntry.IsDir); at >= 0 {
		return nil, fmt.Errorf("%s, such as %s", empty, filepath.Join(dir, entries[at].Name()))
	}
	return nil, errors.New(empty)
}
