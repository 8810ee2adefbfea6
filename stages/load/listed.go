package load

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// listedFile is what a row's path leads to.
type listedFile struct {
	tree.Entry
	location string // its name in the tree
	// path is the path as it was written. Only where that leaves out the file's suffix, or has its name in
	// another letter case, does it end in the file's real name.
	path string
}

// findListed looks up the file of each row of a list that lies in the folder dir. Under --root, that folder becomes the tree.
func (s *builder) findListed(ctx context.Context, list *listfile.List, dir string) ([]listedFile, error) {
	if s.options.Root != "" {
		root := tree.Disk(s.options.Root)
		if e := root.Stat("."); e.Err != nil {
			return nil, fmt.Errorf("--root %s: %w", root, e.Err)
		}
		if err := s.tree.Close(); err != nil {
			return nil, err
		}
		s.tree, dir = root, "."
	}
	written := list.Cells(list.Paths)
	names, finder, foreign := slice.Map(written, slashed), &speller{tree: s.tree}, ""
	if _, isArchive := s.tree.(*tree.Archive); isArchive || s.options.Root != "" {
		foreign = foreignFolder(names, func(tail string) bool { return !isAbsolute(tail) && finder.exists(path.Join(dir, tail)) })
	}
	files := make([]listedFile, len(names))
	return files, parallel.For(ctx, len(files), func(i int) error {
		f, name := &files[i], strings.TrimPrefix(names[i], foreign)
		if !isAbsolute(name) {
			name = path.Join(dir, name)
		}
		f.location, f.Entry = finder.find(name)
		f.path = written[i]
		if real, listed := path.Base(f.location), path.Base(name); words.Normal(real) != words.Normal(listed) {
			f.path = strings.TrimSuffix(f.path, listed) + words.Normal(real)
		}
		return nil
	})
}

// speller finds the file that a listed name means, where the list does not spell it as the tree does.
// It lists a folder only when a name is missing from it. Many goroutines may use it at once.
type speller struct {
	tree    tree.Tree
	folders sync.Map // of func() spellings, by the folder's name
}

func (s *speller) spellingsIn(dir string) spellings {
	get, _ := s.folders.LoadOrStore(dir, sync.OnceValue(func() spellings {
		children, _ := s.tree.List(dir) // a folder that cannot be listed offers no other spelling
		names := make([]string, len(children))
		for i, child := range children {
			names[i] = child.Name
		}
		return spellingsOf(names)
	}))
	return get.(func() spellings)()
}

func (s *speller) exists(name string) bool {
	_, e := s.find(name)
	return e.IsFile()
}

// find returns the name in the tree that is meant, and its entry. If there is none, it returns name, and the entry's error says why.
func (s *speller) find(name string) (string, tree.Entry) {
	e := s.tree.Stat(name)
	if e.Err == nil || path.Dir(name) == name {
		return name, e
	}
	dir, parent := s.find(path.Dir(name))
	if !parent.Mode.IsDir() {
		return name, e
	}
	known, base := s.spellingsIn(dir), path.Base(name)
	if at := known.find(base); at >= 0 {
		name = path.Join(dir, known.names[at])
		return name, s.tree.Stat(name)
	}
	if err := known.whyNot(base); err != nil {
		e.Err = err
	}
	return name, e
}
