package tree

import (
	"path"
	"slices"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/words"
)

// Folder is what a walk found in one folder. Paths are from the top of the tree.
type Folder struct {
	Path    string
	Parent  *Folder
	Files   []string // the paths of those that may be images
	Folders []*Folder
	Skipped []Skip // what is no data
	Bad     []Skip // what may be data, but cannot be read

	real string // see [Tree].Real
}

// Skip is a file or folder that a walk left out.
type Skip struct{ Path, Reason string }

// Name returns the last element of f's path.
func (f *Folder) Name() string { return path.Base(f.Path) }

// Prefix returns what the paths within f start with.
func (f *Folder) Prefix() string {
	if f.Path == "." {
		return ""
	}
	return f.Path + "/"
}

// PathTo returns the path from f to another folder, as text.
func (f *Folder) PathTo(other *Folder) string {
	return words.AsText(RelativeTo(f.Prefix(), other.Path))
}

// Innermost goes down from f for as long as there is just one subfolder.
func (f *Folder) Innermost() *Folder {
	for len(f.Folders) == 1 {
		f = f.Folders[0]
	}
	return f
}

// Visit calls do on f and on every folder below it.
func (f *Folder) Visit(do func(*Folder)) {
	do(f)
	for _, sub := range f.Folders {
		sub.Visit(do)
	}
}

// HoldsImage reports whether there is an image at any depth. It reads files only until it finds one.
func (f *Folder) HoldsImage(t Tree) bool {
	return slices.ContainsFunc(f.Files, filekind.NamedImage) ||
		slices.ContainsFunc(f.Files, func(file string) bool { return MayBeImage(t, file) }) ||
		slices.ContainsFunc(f.Folders, func(sub *Folder) bool { return sub.HoldsImage(t) })
}

// Lists returns the list files in f and in the folders above it, short of the folder stop. A .txt file is too often something else.
func (f *Folder) Lists(stop *Folder) (lists []string) {
	for ; f != stop; f = f.Parent {
		lists = append(lists, slice.Filter(f.Files, func(file string) bool { return hasSuffix(file, ".csv", ".tsv", ".jsonl") })...)
	}
	return lists
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.Contains(suffixes, strings.ToLower(path.Ext(name)))
}

// RelativeTo returns the path to location from the folder that prefix, which is empty or ends in a slash, names.
func RelativeTo(prefix, location string) string {
	up := 0
	for ; !strings.HasPrefix(location, prefix); up++ {
		prefix, _ = path.Split(prefix[:len(prefix)-1])
	}
	return strings.Repeat("../", up) + location[len(prefix):]
}
