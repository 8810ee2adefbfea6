package store

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cacheFile is a file that the store wrote.
type cacheFile struct {
	fileName
	path    string
	size    int64
	lastUse time.Time
}

// inventory sorts everything in the cache's folder by who wrote it.
type inventory struct {
	files     []cacheFile
	temporary []cacheFile
	scopes    []string
	foreign   []string
}

// takeInventory follows no links, and counts a file as ours only if its name and its folder's are both ours.
func takeInventory(artifacts string) (*inventory, error) {
	dir, found := Dir(artifacts), new(inventory)
	listing, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, item := range listing {
		var key Key
		decodeHex(key[:], item.Name())
		switch path := filepath.Join(dir, item.Name()); {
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
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	isTemp := filepath.Base(dir) == tempFolder
	if !isTemp {
		found.scopes = append(found.scopes, dir)
	}
	for _, item := range listing {
		info, err := item.Info()
		if err != nil || isTemp && item.Name() == lockName {
			continue // gone since the listing, or the lock
		}
		name, isEntry := parseFileName(item.Name())
		file := cacheFile{name, filepath.Join(dir, item.Name()), info.Size(), info.ModTime()}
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

// Group is the entries that share a dataset, a stage and settings.
type Group struct {
	Dataset  string    `json:"dataset"`
	Stage    string    `json:"stage"`
	Settings string    `json:"settings"`
	Steps    int       `json:"steps"`
	Bytes    int64     `json:"bytes"`
	LastUse  time.Time `json:"last_use"`
}

// List sums up the cache. A file of its own is listed with the pack entry that has the same
// key; where there is none, its dataset and settings are empty.
func List(artifacts string) ([]Group, error) {
	found, err := takeInventory(artifacts)
	if err != nil {
		return nil, err
	}
	groups, owners := map[Group]Group{}, map[Key]Group{}
	add := func(id Group, steps int, bytes int64, used time.Time) {
		g := cmp.Or(groups[id], id)
		g.Steps, g.Bytes = g.Steps+steps, g.Bytes+bytes
		if used.After(g.LastUse) {
			g.LastUse = used
		}
		groups[id] = g
	}
	var unlabelled []cacheFile
	for _, file := range found.files {
		var dataset string
		var entries []entry
		if file.packed() {
			dataset, entries, _ = listPack(OS{}, file.path) // a damaged pack is listed without labels
		}
		if len(entries) == 0 {
			unlabelled = append(unlabelled, file)
			continue
		}
		overhead := entries[0].offset
		for _, e := range entries {
			owners[e.key] = Group{Dataset: dataset, Stage: file.stage, Settings: e.label}
			add(owners[e.key], 1, e.size+overhead, file.lastUse)
			overhead = 0
		}
	}
	for _, file := range unlabelled {
		if owner, ok := owners[file.key]; ok {
			add(owner, 0, file.size, file.lastUse)
		} else {
			add(Group{Stage: file.stage}, 1, file.size, file.lastUse)
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Settings, b.Settings))
	}), nil
}
