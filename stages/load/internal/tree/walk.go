package tree

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/words"
)

// walker lists a tree, leaving out what names alone show to be no data.
type walker struct {
	tree    Tree
	exclude Excluder
	ignore  []string // real paths
	top     *Folder
	entries atomic.Int64
}

// Walk lists a tree, and returns its top folder. It neither enters nor lists the folders on disk that ignore names.
func Walk(ctx context.Context, t Tree, exclude Excluder, ignore []string) (*Folder, error) {
	w := walker{tree: t, exclude: exclude, ignore: slice.Map(ignore, realPath), top: &Folder{Path: ".", real: t.Real(".")}}
	return w.top, w.fill(ctx, w.top)
}

func (w *walker) fill(ctx context.Context, f *Folder) error {
	entries, err := children(ctx, w.tree, f)
	if err := w.count(len(entries)); err != nil {
		return err
	}
	switch {
	case err != nil && (f == w.top || ctx.Err() != nil):
		return words.Cause(err)
	case err != nil:
		f.Bad = append(f.Bad, Skip{f.Path, "the folder cannot be read: " + words.Cause(err).Error()})
	case f != w.top && slices.ContainsFunc(entries, func(e Child) bool { return e.Name == "CACHEDIR.TAG" }):
		return nil
	}
	f.Files = make([]string, 0, len(entries))
	prefix := f.Prefix()
	for _, e := range withoutOwnOutput(w.tree, prefix, entries) {
		w.add(f, prefix+e.Name, e)
	}
	f.setAsideRawFiles()
	return parallel.For(ctx, len(f.Folders), func(i int) error { return w.fill(ctx, f.Folders[i]) })
}

// count refuses a tree once it has shown too many entries. Links to folders could make a small archive show any number.
func (w *walker) count(entries int) error {
	total := w.entries.Add(int64(entries))
	if total > maxFiles {
		return errTooMany
	}
	if a, ok := w.tree.(*Archive); ok && total > maxExpansion*int64(len(a.members)) {
		return fmt.Errorf("its links repeat its files past the limit of %d times; if you trust it, unpack it and give the folder",
			maxExpansion)
	}
	return nil
}

// children lists a folder in natural order. Of a plain file that is named as an image it does not ask the size,
// since a question for each file would cost more than all the rest of a walk.
func children(ctx context.Context, t Tree, f *Folder) ([]Child, error) {
	all, err := t.List(f.Path)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b Child) int { return natural.Compare(a.Name, b.Name) })
	return all, parallel.For(ctx, len(all), func(i int) error {
		if c := &all[i]; c.IsLink || c.IsFile() && !filekind.NamedImage(c.Name) {
			c.Entry = t.Stat(f.Prefix() + c.Name)
		}
		return nil
	})
}

func (w *walker) add(f *Folder, location string, e Child) {
	// A file this large that is not named as an image is probably a video or an archive: look before reading it all.
	const large = 1 << 20
	excluded := w.exclude.Reason(location, e.Mode.IsDir()) // for litter too, so that the glob counts as having matched
	reason := cmp.Or(LitterReason(e.Name, e.Mode.IsDir()), excluded)
	switch {
	case e.Mode.IsDir():
		w.addFolder(f, location, e, reason)
	case reason != "":
		f.Skipped = append(f.Skipped, Skip{location, reason})
	case e.Err != nil && e.IsLink:
		f.Bad = append(f.Bad, Skip{location, "a broken link: " + e.Err.Error()})
	case e.Err != nil:
		f.Bad = append(f.Bad, Skip{location, e.Err.Error()})
	case !e.Mode.IsRegular():
		f.Skipped = append(f.Skipped, Skip{location, "not a regular file"})
	case e.Size > large && !filekind.NamedRaw(e.Name) && !MayBeImage(w.tree, location):
		f.Skipped = append(f.Skipped, Skip{location, NotAnImage})
	default:
		f.Files = append(f.Files, location)
	}
}

func (w *walker) addFolder(f *Folder, location string, e Child, reason string) {
	sub := &Folder{Path: location, Parent: f, real: filepath.Join(f.real, e.Name)}
	if e.IsLink {
		sub.real = w.tree.Real(location)
	}
	if e.IsLink && reason == "" {
		reason = w.linkReason(sub)
	}
	switch {
	case slices.Contains(w.ignore, sub.real):
	case reason != "":
		f.Skipped = append(f.Skipped, Skip{location, reason})
	default:
		f.Folders = append(f.Folders, sub)
	}
}

// linkReason says why a link to a folder is not followed, or returns "".
func (w *walker) linkReason(link *Folder) string {
	for above := link.Parent; above != nil; above = above.Parent {
		if _, ok := within(link.real, above.real); ok {
			return "a link that loops back"
		}
	}
	inside, ok := within(w.top.real, link.real)
	isLitter := func(name string) bool { return LitterReason(name, true) != "" }
	if ok && !slices.ContainsFunc(strings.Split(inside, "/"), isLitter) && w.exclude.ListedReason(inside+"/") == "" {
		return "a link to a folder that is already in the dataset"
	}
	return ""
}

// within returns the path from outer to inner, if inner is outer or lies in it.
func within(outer, inner string) (string, bool) {
	relative, err := filepath.Rel(outer, inner)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}
