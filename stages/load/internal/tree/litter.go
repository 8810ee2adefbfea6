package tree

import (
	"path"
	"slices"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages/internal/imagefile"
	"example.com/runpipe/stages/load/internal/words"
)

// NotAnImage is the reason for leaving out a file of another kind.
const NotAnImage = "not an image"

// LitterReason says why a file or folder of this name is never data, or returns "".
func LitterReason(name string, isFolder bool) string {
	if strings.HasPrefix(name, ".") {
		return "hidden"
	}
	name = strings.ToLower(name)
	switch name {
	case "__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information", "lost+found", "thumbs.db", "desktop.ini":
		return "made by the system"
	}
	switch path.Ext(name) {
	case ".bad", ".bak", ".backup", ".orig", ".old", ".tmp", ".swp", ".part", ".crdownload":
		return "a set-aside copy"
	}
	if strings.HasSuffix(name, "~") && !isFolder {
		return "a set-aside copy"
	}
	return ""
}

// withoutOwnOutput drops the folders that runpipe writes, if these are the entries of an artifacts folder, whichever run made it.
// Such a folder holds the cache or, once that has been deleted, demo's faces beside the .gitignore that runpipe wrote.
func withoutOwnOutput(t Tree, prefix string, entries []Child) []Child {
	const demo = "synthetic-faces"
	isCache := func(e Child) bool {
		return strings.HasPrefix(e.Name, "cache-v") && t.Stat(prefix+e.Name+"/CACHEDIR.TAG").IsFile()
	}
	if !slices.ContainsFunc(entries, func(e Child) bool {
		return isCache(e) || e.Name == demo && string(Head(t, prefix+".gitignore")) == "*\n"
	}) {
		return entries
	}
	return slices.DeleteFunc(entries, func(e Child) bool { return slices.Contains([]string{demo, "runs", "jobs", ".gitignore"}, e.Name) })
}

// setAsideRawFiles takes a camera's raw files from f's files. One that lies beside its developed picture is
// only left out. One that does not is a bad file, since the dataset would otherwise lose a picture.
func (f *Folder) setAsideRawFiles() {
	if !slices.ContainsFunc(f.Files, filekind.NamedRaw) {
		return
	}
	developed := map[string]bool{}
	for _, file := range f.Files {
		if filekind.NamedImage(file) {
			developed[words.Folded(filekind.ImageStem(file))] = true
		}
	}
	for _, file := range f.Files {
		switch name := words.Folded(file); {
		case !filekind.NamedRaw(file):
		case developed[strings.TrimSuffix(name, path.Ext(name))] || developed[name]:
			f.Skipped = append(f.Skipped, Skip{file, "a camera's raw file, beside its picture"})
		default:
			f.Bad = append(f.Bad, Skip{file, imagefile.ErrRaw.Error()})
		}
	}
	f.Files = slices.DeleteFunc(f.Files, filekind.NamedRaw)
}
