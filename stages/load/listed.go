package load

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/internal/imagefile"
	"example.com/runpipe/stages/internal/listfile"
	"example.com/runpipe/stages/load/internal/tree"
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
		if real, listed := path.Base(f.location), path.Base(name); labelText(real) != labelText(listed) {
			f.path = strings.TrimSuffix(f.path, listed) + labelText(real)
		}
		return nil
	})
}

// speller finds the file that a listed name means, where the list does not spell it as the tree does: macOS writes an
// accent apart from its letter, Windows ignores letter case, and many published lists leave out the suffix.
// It lists a folder only when a name is missing from it. Many goroutines may use it at once.
type speller struct {
	tree    tree.Tree
	folders sync.Map // of func() spellings, by the folder's name
}

// spellings holds the names in one folder, by their folded form.
type spellings struct{ whole, stems map[string][]string }

func folded(name string) string { return strings.ToLower(labelText(name)) }

func (s *speller) spellingsIn(dir string) spellings {
	get, _ := s.folders.LoadOrStore(dir, sync.OnceValue(func() spellings {
		found := spellings{map[string][]string{}, map[string][]string{}}
		children, _ := s.tree.List(dir) // a folder that cannot be listed offers no other spelling
		for _, c := range children {
			key := folded(c.Name)
			if found.whole[key] = append(found.whole[key], c.Name); imagefile.Named(key) {
				found.stems[stem(key)] = append(found.stems[stem(key)], c.Name)
			}
		}
		return found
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
	base := path.Base(name)
	known, key := s.spellingsIn(dir), folded(base)
	meant := known.whole[key]
	if at := slices.IndexFunc(meant, func(other string) bool { return labelText(other) == labelText(base) }); at >= 0 {
		meant = meant[at : at+1]
	} else if meant == nil {
		meant = known.stems[key]
	}
	switch {
	case len(meant) == 1:
		name = path.Join(dir, meant[0])
		e = s.tree.Stat(name)
	case len(meant) > 1:
		e.Err = fmt.Errorf("it could be any of %s; write the whole name", some(slices.Sorted(slices.Values(meant))))
	case known.stems[stem(key)] != nil:
		e.Err = fmt.Errorf("no such file, though %s exists; correct the suffix in the list, or leave it off", known.stems[stem(key)][0])
	}
	return name, e
}
