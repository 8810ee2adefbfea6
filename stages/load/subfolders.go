package load

import (
	"path"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// subfolders returns [stages.Index].Folders for a dataset's files, which are sorted by label.
//
// An image lies in a subfolder if the folder above the image's is a person's. That holds for alice/clip1/7.png
// and for train/alice/clip1/7.png, whatever gave the labels, and not for session1/alice/7.png.
// A folder is a person's if all the images below it have one label, or if it lies at a depth where the people's folders do.
// So a clip stays a clip when a list gives some of its frames, or all of them, to somebody else.
func subfolders(files []*File) []string {
	dirs := slice.Map(files, func(f *File) string { return path.Dir(f.relative) })
	owners := folderOwners(files, dirs)
	ofPeople := depthsOfPeople(owners)
	folders := make([]string, len(files))
	spread, previous := false, -1
	for i, f := range files {
		above := path.Dir(dirs[i])
		if o := owners[above]; o != nil && (o.own == o.images || ofPeople[strings.Count(above, "/")]) {
			folders[i] = dirs[i]
			if o.hasMost() && o.label != f.Label {
				continue // a stray frame gives its person no second folder
			}
		}
		if previous >= 0 && f.Label == files[previous].Label && f.Role == files[previous].Role && folders[i] != folders[previous] {
			spread = true
		}
		previous = i
	}
	if !spread { // everyone has a single folder, as in alice/images/, which is a wrapper and not a clip
		return nil
	}
	return folders
}

// An owner is the commonest label below a folder.
type owner struct {
	label       string
	own, images int // the images that have the label, and all of them

	latest string // the label that is being counted
	count  int
}

func (o *owner) hasMost() bool { return 3*o.own > 2*o.images }

// add counts an image. All those of one label must come together.
func (o *owner) add(label string) {
	if label != o.latest {
		o.latest, o.count = label, 0
	}
	o.count++
	o.images++
	if o.count > o.own {
		o.label, o.own = label, o.count
	}
}

// folderOwners returns the owner of each folder that holds a folder of images, apart from the root and the train and test folders.
func folderOwners(files []*File, dirs []string) map[string]*owner {
	owners := map[string]*owner{}
	for i, f := range files {
		above := path.Dir(dirs[i])
		namesRole := f.Role != stages.NoRole && stages.ParseRole(path.Base(above)) != stages.NoRole
		if owners[above] == nil && above != path.Dir(above) && !namesRole {
			owners[above] = new(owner)
		}
	}
	if len(owners) == 0 {
		return nil
	}
	for i, f := range files {
		for dir := dirs[i]; dir != path.Dir(dir); dir = path.Dir(dir) {
			if o := owners[dir]; o != nil {
				o.add(f.Label)
			}
		}
	}
	return owners
}

// depthsOfPeople finds the depths at which most folders are mostly one person's, and not all the same person's.
func depthsOfPeople(owners map[string]*owner) map[int]bool {
	folders, labels := map[int]int{}, map[int][]string{}
	for dir, o := range owners {
		depth := strings.Count(dir, "/")
		folders[depth]++
		if o.hasMost() {
			labels[depth] = append(labels[depth], o.label)
		}
	}
	ofPeople := map[int]bool{}
	for depth, own := range labels {
		ofPeople[depth] = 2*len(own) > folders[depth] && len(slice.Distinct(own)) > 1
	}
	return ofPeople
}
