package store

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// cacheFile is a file that the store wrote.
type cacheFile struct {
	fileName
	path    string
	size    int64
	lastUse time.Time

	dataset string  // see [inventory.readLabels]
	parts   []Group // likewise; its bytes and steps by settings
	removed bool    // by a [sweeper]
}

// folder returns the name of the file's folder.
func (f *cacheFile) folder() string { return filepath.Base(filepath.Dir(f.path)) }

// inventory sorts everything in the cache's folder by who wrote it.
type inventory struct {
	files     []*cacheFile
	temporary []*cacheFile
	folders   []string
	foreign   []string
}

// takeInventory follows no links, and counts a file as ours only if its name and its folder's are both ours.
func takeInventory(artifacts string) (*inventory, error) {
	dir, found := Dir(artifacts), new(inventory)
	listing, err := os.ReadDir(dir)
	if err != nil && !vanished(err) {
		return nil, err
	}
	for _, item := range listing {
		var key Key
		decodeHex(key[:], item.Name())
		path := filepath.Join(dir, item.Name())
		switch {
		case item.IsDir() && (item.Name() == tempFolder || item.Name() == key.String()):
			if err := found.addFolder(path); err != nil {
				return nil, err
			}
		case item.Name() != tagName && item.Name() != ".gitignore":
			found.foreign = append(found.foreign, path)
		}
	}
	return found, nil
}

func (found *inventory) addFolder(dir string) error {
	listing, err := os.ReadDir(dir)
	if err != nil && !vanished(err) {
		return err
	}
	isTemp := filepath.Base(dir) == tempFolder
	if !isTemp {
		found.folders = append(found.folders, dir)
	}
	for _, item := range listing {
		info, err := item.Info()
		if err != nil || isTemp && item.Name() == lockName {
			continue // gone since the listing, or the lock
		}
		name, isEntry := parseFileName(item.Name())
		file := &cacheFile{fileName: name, path: filepath.Join(dir, item.Name()), size: info.Size(), lastUse: info.ModTime()}
		switch regular := info.Mode().IsRegular(); {
		case regular && isTemp && strings.HasPrefix(item.Name(), tempPrefix) && strings.HasSuffix(item.Name(), ".tmp"):
			found.temporary = append(found.temporary, file)
		case regular && !isTemp && isEntry:
			found.files = append(found.files, file)
		default:
			found.foreign = append(found.foreign, file.path)
		}
	}
	return nil
}
