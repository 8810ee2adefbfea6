package tree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages/load/internal/words"
)

// ErrNotRegular is the error of [Locate] for a pipe, a device and the like.
var ErrNotRegular = errors.New("it is not a regular file")

// Options says how a tar file is read.
type Options struct {
	Listings Listings // may be nil
	TempDir  string   // where a compressed tar is inflated; "" is the system's folder
}

// Locate returns the tree that path is or lies in. If path is one file of that tree, such as a list, it returns
// its name there too. Its errors are to follow the path.
func Locate(ctx context.Context, path string, o Options) (t Tree, name string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		if outer, inner := splitAtFile(path); outer != "" {
			if list := archiveLister(ctx, outer, o); list != nil {
				t, err := openArchive(outer, list)
				return t, memberName(inner), err
			}
		}
		return nil, "", words.Cause(err)
	}
	switch {
	case info.IsDir():
		return Disk(path), "", nil
	case !info.Mode().IsRegular():
		return nil, "", ErrNotRegular
	}
	if list := archiveLister(ctx, path, o); list != nil {
		t, err := openArchive(path, list)
		return t, "", err
	}
	return Disk(filepath.Dir(path)), filepath.Base(path), nil
}

// archiveLister returns the function that lists the archive at path, or nil if the file is no archive.
// The suffix counts only where the content is of no known kind, so that a damaged archive is called that.
func archiveLister(ctx context.Context, path string, o Options) func(*Archive) error {
	kind := filekind.OfFile(path)
	if kind == filekind.Other {
		bySuffix := map[string]filekind.Kind{".zip": filekind.Zip, ".tar": filekind.Tar, ".tgz": filekind.Gzip, ".gz": filekind.Gzip}
		kind = bySuffix[strings.ToLower(filepath.Ext(path))]
	}
	switch kind {
	case filekind.Zip:
		return (*Archive).listZip
	case filekind.Tar, filekind.Gzip:
		return func(a *Archive) error { return a.listTar(ctx, kind == filekind.Gzip, o) }
	}
	return nil
}

// splitAtFile cuts a path that runs on through a regular file, as faces.zip/labels.csv does. For any other, outer is "".
func splitAtFile(path string) (outer, inner string) {
	for at := len(path) - 1; at > 0; at-- {
		if os.IsPathSeparator(path[at]) && entryOf(os.Stat(path[:at])).IsFile() {
			return path[:at], filepath.ToSlash(path[at+1:])
		}
	}
	return "", ""
}
