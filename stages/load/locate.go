package load

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// locate returns the tree that path is or lies in, and the list file's name there if it is one.
func locate(path string) (t tree, list string, err error) {
	const kinds = "a dataset is a folder of images, a zip file or a list file"
	info, err := os.Stat(path)
	if err != nil {
		if outer, inner := splitAtFile(path); strings.EqualFold(filepath.Ext(outer), ".zip") {
			t, err := openZip(outer)
			return t, inner, err
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil, "", fmt.Errorf("%s does not exist; %s", path, kinds)
		}
		return nil, "", fmt.Errorf("%s: %w", path, cause(err))
	}
	dir, name := disk(filepath.Dir(path)), filepath.Base(path)
	switch suffix := strings.ToLower(filepath.Ext(name)); {
	case info.IsDir():
		return disk(path), "", nil
	case !info.Mode().IsRegular():
		return nil, "", fmt.Errorf("%s is not a regular file; %s", path, kinds)
	case slices.Contains([]string{".tar", ".gz", ".tgz", ".bz2", ".xz", ".z", ".zst", ".7z", ".rar"}, suffix):
		return nil, "", fmt.Errorf("%s is an archive, but not a zip file; unpack it and give the folder", path)
	case suffix == ".xlsx" || suffix == ".xls" || suffix == ".ods":
		return nil, "", fmt.Errorf("%s is a workbook; save its sheet as \"CSV UTF-8\" and give that", path)
	case suffix == ".zip" || bytes.HasPrefix(head(dir, name), []byte("PK\x03\x04")):
		t, err := openZip(path)
		return t, "", err
	case IsImage(name, head(dir, name)):
		return nil, "", fmt.Errorf("%s is one image; %s", path, kinds)
	}
	return dir, name, nil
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
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return strings.ToValidUTF8(filepath.Base(path), "_")
}
