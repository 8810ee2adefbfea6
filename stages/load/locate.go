package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/runpipe/internal/filekind"
)

const datasetKinds = "a dataset is a folder of images, a zip or tar file, a list file or a table"

// locate returns the tree that path is or lies in. If path is one file of that tree, such as a list, it returns its name there too.
// Its errors are to follow the path.
func locate(ctx context.Context, path string, o Options) (t tree, name string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		if outer, inner := splitAtFile(path); outer != "" {
			if list := archiveLister(ctx, outer, o); list != nil {
				t, err := openArchive(outer, list)
				return t, memberName(inner), err
			}
		}
		return nil, "", cause(err)
	}
	switch {
	case info.IsDir():
		return disk(path), "", nil
	case !info.Mode().IsRegular():
		return nil, "", fmt.Errorf("it is not a regular file; %s", datasetKinds)
	}
	if list := archiveLister(ctx, path, o); list != nil {
		t, err := openArchive(path, list)
		return t, "", err
	}
	return disk(filepath.Dir(path)), filepath.Base(path), nil
}

// archiveLister returns the function that lists the archive at path, or nil if the file is no archive.
// The suffix counts only where the content is of no known kind, so that a damaged archive is called that.
func archiveLister(ctx context.Context, path string, o Options) func(*archive) error {
	kind := filekind.OfFile(path)
	if kind == filekind.Other {
		kind = map[string]filekind.Kind{".zip": filekind.Zip, ".tar": filekind.Tar, ".tgz": filekind.Gzip, ".gz": filekind.Gzip}[strings.ToLower(filepath.Ext(path))]
	}
	switch kind {
	case filekind.Zip:
		return (*archive).listZip
	case filekind.Tar, filekind.Gzip:
		return func(a *archive) error { return a.listTar(ctx, kind == filekind.Gzip, o) }
	}
	return nil
}

// openError puts the dataset's path before an error of [locate].
func openError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; %s", path, datasetKinds)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// splitAtFile cuts a path that runs on through a regular file, as faces.zip/labels.csv does. For any other, outer is "".
func splitAtFile(path string) (outer, inner string) {
	for at := len(path) - 1; at > 0; at-- {
		if os.IsPathSeparator(path[at]) && entryOf(os.Stat(path[:at])).isFile() {
			return path[:at], filepath.ToSlash(path[at+1:])
		}
	}
	return "", ""
}

func datasetName(path string, isFolder bool) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // "." has a name too
	}
	if !isFolder {
		path = strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".tar")
	}
	return strings.ToValidUTF8(filepath.Base(path), "_")
}
