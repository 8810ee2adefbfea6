// Package layout finds the folders of a tree that stand for a class or a role.
//
// Wrapper folders are passed over, and the top folders within them are the classes, or else train and test folders
// that hold the classes. A tree that could be read in another way is refused, with the flag that settles it.
package layout

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// Reader reads the layout of one tree.
type Reader struct {
	Tree      tree.Tree
	Path      string // of the dataset, as the user gave it
	ByPattern bool   // --label gives the labels, so the folders give only the roles
	Notes     []string
}

func (r *Reader) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Level is the part of a folder that tells the layout.
type Level struct {
	*tree.Folder
	Loose []string       // the names of the first images directly in it
	Full  []*tree.Folder // the subfolders that hold images
}

func levelOf(ctx context.Context, t tree.Tree, f *tree.Folder) (Level, error) {
	const enough = 50
	l := Level{Folder: f}
	for _, file := range f.Files {
		if len(l.Loose) == enough || ctx.Err() != nil {
			break
		}
		if tree.MayBeImage(t, file) {
			l.Loose = append(l.Loose, path.Base(file))
		}
	}
	holds := make([]bool, len(f.Folders))
	err := parallel.For(ctx, len(holds), func(i int) error {
		holds[i] = f.Folders[i].HoldsImage(t)
		return nil
	})
	for i, sub := range f.Folders {
		if holds[i] {
			l.Full = append(l.Full, sub)
		}
	}
	return l, err
}

// Unwrap goes down from f for as long as all the images are in one subfolder.
func Unwrap(ctx context.Context, t tree.Tree, f *tree.Folder) (Level, error) {
	return unwrap(ctx, t, f, func(string) bool { return true })
}

// unwrap is [Unwrap] for the subfolders that isWrapper accepts.
func unwrap(ctx context.Context, t tree.Tree, f *tree.Folder, isWrapper func(name string) bool) (Level, error) {
	for {
		l, err := levelOf(ctx, t, f)
		if err != nil || len(l.Loose) > 0 || len(l.Full) != 1 || !isWrapper(l.Full[0].Name()) {
			return l, err
		}
		f = l.Full[0]
	}
}

// Placement is the label and role of the files in a folder and below it.
type Placement struct {
	Label string
	Role  stages.Role
}

// PlaceLoosely takes every image, for a caller that needs no labels. If only some loose images at the top
// keep the folders from being classes, those images have no label and the rest keep theirs.
func (r *Reader) PlaceLoosely(ctx context.Context, root Level) map[*tree.Folder]Placement {
	places := map[*tree.Folder]Placement{root.Folder: {}}
	if len(root.Loose) > 0 && len(root.Full) > 0 {
		root.Loose = nil
		if classes, err := r.Place(ctx, root); err == nil {
			maps.Copy(places, classes)
		}
	}
	return places
}

// Place finds the folders that stand for a role or a class.
func (r *Reader) Place(ctx context.Context, root Level) (map[*tree.Folder]Placement, error) {
	if len(root.Full) == 0 && !r.ByPattern {
		return nil, flatError(root)
	}
	places, isLabelled := map[*tree.Folder]Placement{}, false
	addClasses := func(l Level, role stages.Role) error {
		switch {
		case r.ByPattern:
			places[l.Folder] = Placement{Role: role} // the pattern gives the labels later
			return nil
		case len(l.Loose) > 0 && len(l.Full) == 0 && isLabelled:
			return r.unlabelledError(l, root)
		case len(l.Loose) > 0:
			return looseError(l, root)
		}
		for _, class := range l.Full {
			places[class] = Placement{words.Normal(class.Name()), role}
		}
		isLabelled = true
		return nil
	}
	roles, err := r.rolesOf(slice.Map(root.Full, (*tree.Folder).Name))
	if err != nil {
		return nil, err
	}
	if roles == nil {
		if err := addClasses(root, stages.NoRole); err != nil {
			return nil, err
		}
		return places, r.checkTopFolders(ctx, root)
	}
	if len(root.Loose) > 0 {
		return nil, looseError(root, root)
	}
	// The training folders come first, so that advice about the others can rely on them.
	isTraining := func(f *tree.Folder) bool { return isLearned(roles[f.Name()]) }
	for _, f := range slices.Concat(slice.Filter(root.Full, isTraining), slices.DeleteFunc(slices.Clone(root.Full), isTraining)) {
		// An unpacked train.zip often gives train/train.
		l, err := unwrap(ctx, r.Tree, f, func(name string) bool { return stages.ParseRole(name) == stages.ParseRole(f.Name()) })
		if err != nil {
			return nil, err
		}
		if err := addClasses(l, roles[f.Name()]); err != nil {
			return nil, err
		}
		if !r.ByPattern && len(l.Full) > 1 {
			if err := r.checkSubgroups(l, root); err != nil {
				return nil, err
			}
		}
	}
	return places, nil
}
