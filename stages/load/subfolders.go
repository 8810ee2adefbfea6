package load

import (
	"path"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// subfolders returns [stages.Index].Folders for a dataset's files, which are sorted by label.
//
// A folder is a person's own if all the images below it have one label, and it is neither the root nor a train or
// test folder. An image lies in a subfolder if the folder above the image's is a person's own. That holds for
// alice/clip1/7.png and for train/alice/clip1/7.png, whatever gave the labels, and not for session1/alice/7.png.
func subfolders(files []*File) []string {
	dirs := slice.Map(files, func(f *File) string { return path.Dir(f.relative) })
	owners := map[string]string{} // the label of each folder's images, or "" if it is nobody's own
	for i, f := range files {
		if i > 0 && dirs[i] == dirs[i-1] && f.Label == files[i-1].Label {
			continue
		}
		for dir := dirs[i]; dir != path.Dir(dir); dir = path.Dir(dir) {
			owner, seen := owners[dir]
			if owners[dir] = f.Label; seen && owner != f.Label || f.Role != stages.NoRole && stages.ParseRole(path.Base(dir)) != stages.NoRole {
				owners[dir] = ""
			}
		}
	}
	// If everyone has a single folder, as in alice/images/, it is a wrapper and not a clip.
	folders, spread := make([]string, len(files)), false
	for i, f := range files {
		if owners[path.Dir(dirs[i])] != "" {
			folders[i] = dirs[i]
		}
		if i > 0 && f.Label == files[i-1].Label && f.Role == files[i-1].Role && folders[i] != folders[i-1] {
			spread = true
		}
	}
	if !spread {
		return nil
	}
	return folders
}
