package load

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/internal/imagefile"
	"example.com/runpipe/stages/internal/natural"
)

// folder is what a walk found in one folder. Paths are from the top of the tree.
type folder struct {
	path    string
	parent  *folder
	real    string // its absolute path without links; "" in an archive
	files   []File
	folders []*folder
	skipped []Skip
	bad     []Skip
}

func (f *folder) name() string { return path.Base(f.path) }

// prefix returns what the paths within f start with.
func (f *folder) prefix() string {
	if f.path == "." {
		return ""
	}
	return f.path + "/"
}

// innermost goes down from f for as long as there is just one subfolder.
func (f *folder) innermost() *folder {
	for len(f.folders) == 1 {
		f = f.folders[0]
	}
	return f
}

// visit calls do on f and on every folder below it.
func (f *folder) visit(do func(*folder)) {
	do(f)
	for _, sub := range f.folders {
		sub.visit(do)
	}
}

// holdsImage reports whether there is an image at any depth. It reads files only until it finds one.
func (f *folder) holdsImage(t tree) bool {
	return slices.ContainsFunc(f.files, func(file File) bool { return imagefile.Named(file.location) }) ||
		slices.ContainsFunc(f.files, func(file File) bool { return mayBeImage(t, file.location) }) ||
		slices.ContainsFunc(f.folders, func(sub *folder) bool { return sub.holdsImage(t) })
}

// walker lists a tree, leaving out what names alone show to be no data.
type walker struct {
	tree    tree
	exclude excluder
	ignore  []string // real paths
	top     *folder
	entries atomic.Int64
}

func walk(ctx context.Context, t tree, exclude excluder, ignore []string) (*folder, error) {
	w := walker{tree: t, exclude: exclude, ignore: slice.Map(ignore, realPath), top: &folder{path: "."}}
	if d, ok := t.(disk); ok {
		w.top.real = realPath(string(d))
	}
	return w.top, w.fill(ctx, w.top)
}

func (w *walker) fill(ctx context.Context, f *folder) error {
	entries, err := children(ctx, w.tree, f)
	switch {
	case err != nil && (f == w.top || ctx.Err() != nil):
		return cause(err)
	case err != nil:
		f.bad = append(f.bad, Skip{f.path, "the folder cannot be read: " + cause(err).Error()})
	case w.entries.Add(int64(len(entries))) > maxFiles:
		return errTooMany
	case f != w.top && slices.ContainsFunc(entries, func(e child) bool { return e.name == "CACHEDIR.TAG" }):
		return nil
	}
	f.files = make([]File, 0, len(entries))
	prefix := f.prefix()
	for _, e := range withoutOwnOutput(w.tree, prefix, entries) {
		w.add(f, prefix+e.name, e)
	}
	f.setAsideRawFiles()
	return parallel.For(ctx, len(f.folders), func(i int) error { return w.fill(ctx, f.folders[i]) })
}

// withoutOwnOutput drops the folders that runpipe writes, if these are the entries of an artifacts folder, whichever run made it.
// Such a folder holds the cache or, once that has been deleted, demo's faces beside the .gitignore that runpipe wrote.
func withoutOwnOutput(t tree, prefix string, entries []child) []child {
	const demo = "synthetic-faces"
	isCache := func(e child) bool {
		return strings.HasPrefix(e.name, "cache-v") && t.stat(prefix+e.name+"/CACHEDIR.TAG").isFile()
	}
	if !slices.ContainsFunc(entries, func(e child) bool {
		return isCache(e) || e.name == demo && string(head(t, prefix+".gitignore")) == "*\n"
	}) {
		return entries
	}
	return slices.DeleteFunc(entries, func(e child) bool { return slices.Contains([]string{demo, "runs", "jobs", ".gitignore"}, e.name) })
}

// setAsideRawFiles takes a camera's raw files from f's files. One that lies beside its developed picture is
// only left out. One that does not is a bad file, since the dataset would otherwise lose a picture.
func (f *folder) setAsideRawFiles() {
	isRaw := func(file File) bool { return imagefile.NamedRaw(file.location) }
	if !slices.ContainsFunc(f.files, isRaw) {
		return
	}
	developed := map[string]bool{}
	for _, file := range f.files {
		if imagefile.Named(file.location) {
			developed[folded(stem(file.location))] = true
		}
	}
	for _, file := range f.files {
		switch name := folded(file.location); {
		case !isRaw(file):
		case developed[strings.TrimSuffix(name, path.Ext(name))] || developed[name]:
			f.skipped = append(f.skipped, Skip{file.location, "a camera's raw file, beside its picture"})
		default:
			f.bad = append(f.bad, Skip{file.location, imagefile.ErrRaw.Error()})
		}
	}
	f.files = slices.DeleteFunc(f.files, isRaw)
}

// children lists a folder in natural order. Of a plain file that is named as an image it does not ask the size,
// since a question for each file would cost more than all the rest of a walk.
func children(ctx context.Context, t tree, f *folder) ([]child, error) {
	all, err := t.list(f.path)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b child) int { return natural.Compare(a.name, b.name) })
	return all, parallel.For(ctx, len(all), func(i int) error {
		if c := &all[i]; c.isLink || c.isFile() && !imagefile.Named(c.name) {
			c.entry = t.stat(f.prefix() + c.name)
		}
		return nil
	})
}

func (w *walker) add(f *folder, location string, e child) {
	// A file this large that is not named as an image is probably a video or an archive: look before reading it all.
	const large = 1 << 20
	reason := cmp.Or(litterReason(e.name, e.mode.IsDir()), w.exclude.reason(location, e.mode.IsDir()))
	switch {
	case e.mode.IsDir():
		w.addFolder(f, location, e, reason)
	case reason != "":
		f.skipped = append(f.skipped, Skip{location, reason})
	case e.err != nil && e.isLink:
		f.bad = append(f.bad, Skip{location, "a broken link: " + e.err.Error()})
	case e.err != nil:
		f.bad = append(f.bad, Skip{location, e.err.Error()})
	case !e.mode.IsRegular():
		f.skipped = append(f.skipped, Skip{location, "not a regular file"})
	case e.size > large && !imagefile.NamedRaw(e.name) && !mayBeImage(w.tree, location):
		f.skipped = append(f.skipped, Skip{location, notAnImage})
	default:
		f.files = append(f.files, File{location: location})
	}
}

func (w *walker) addFolder(f *folder, location string, e child, reason string) {
	sub := &folder{path: location, parent: f}
	if f.real != "" {
		sub.real = filepath.Join(f.real, e.name)
	}
	if e.isLink {
		sub.real = realPath(sub.real)
		reason = cmp.Or(reason, w.linkReason(sub))
	}
	switch {
	case slices.Contains(w.ignore, sub.real):
	case reason != "":
		f.skipped = append(f.skipped, Skip{location, reason})
	default:
		f.folders = append(f.folders, sub)
	}
}

// linkReason says why a link to a folder is not followed, or returns "".
func (w *walker) linkReason(link *folder) string {
	for above := link.parent; above != nil; above = above.parent {
		if _, ok := within(link.real, above.real); ok {
			return "a link that loops back"
		}
	}
	inside, ok := within(w.top.real, link.real)
	isLitter := func(name string) bool { return litterReason(name, true) != "" }
	if ok && !slices.ContainsFunc(strings.Split(inside, "/"), isLitter) && w.exclude.listedReason(inside+"/") == "" {
		return "a link to a folder that is already in the dataset"
	}
	return ""
}

// within returns the path from outer to inner, if inner is outer or lies in it.
func within(outer, inner string) (string, bool) {
	relative, err := filepath.Rel(outer, inner)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// realPath returns the absolute path without links, as far as that can be found.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}
