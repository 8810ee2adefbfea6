package store

import "slices"

// Forgetting is what [Forget] did.
type Forgetting struct {
	Collection
	// Images counts the person's images that the datasets' versions knew.
	Images int `json:"images"`
	// Datasets is the paths of the datasets that had the person, in any version.
	Datasets []string `json:"datasets"`
	// Busy says that a run was using the cache, and may yet store more.
	Busy bool `json:"busy"`
}

// People returns everyone in every version of every dataset that the cache knows. A person comes once for each version.
func People(artifacts string) (people []Person, err error) {
	found, err := takeInventory(artifacts)
	if err != nil {
		return nil, err
	}
	for _, v := range found.versions() {
		people = append(people, v.People...)
	}
	return people, nil
}

// Forget removes all that the cache holds of the people with the given labels. Known is any more images that are theirs.
//
// It does not look for what is theirs. It keeps only what a [Version] shows to be free of them: the steps of versions that
// have none of their images under any label, and the entries of other people's images. So it also removes
// the memos, the entries of releases that recorded no versions, and whatever has outlived its version.
func Forget(artifacts string, labels []string, known []Key, dryRun bool) (*Forgetting, error) {
	found, err := takeInventory(artifacts)
	if err != nil {
		return nil, err
	}
	versions, theirs := found.versions(), map[Key]bool{}
	for _, image := range known {
		theirs[image] = true
	}
	for _, v := range versions {
		for _, person := range v.People {
			if slices.Contains(labels, person.Label) {
				for _, image := range person.Images {
					theirs[image] = true
				}
			}
		}
	}
	result := &Forgetting{Images: len(theirs), Datasets: []string{}}
	others := contentsOf(versions, false).images
	for i, v := range versions {
		versions[i].dropped = slices.ContainsFunc(v.People, func(p Person) bool {
			return slices.Contains(labels, p.Label) || slices.ContainsFunc(p.Images, func(image Key) bool { return theirs[image] })
		})
		if versions[i].dropped && !slices.Contains(result.Datasets, v.Path) {
			result.Datasets = append(result.Datasets, v.Path)
		}
	}

	w := newSweeper(artifacts, dryRun)
	w.keepOnly(found, versions, func(image Key) bool { return others[image] && !theirs[image] })
	for _, file := range found.temporary { // a run that is writing one merely fails to keep that step
		w.remove(file)
	}
	result.Busy = w.removeAbandoned(found)
	result.Collection = *w.total(found)
	return result, w.err
}

// keepOnly removes all but the wanted images' entries, and the versions that are not dropped, with their steps.
func (w *sweeper) keepOnly(found *inventory, versions []storedVersion, wanted func(image Key) bool) {
	gone, kept := contentsOf(versions, true), contentsOf(versions, false)
	for _, file := range found.files {
		switch {
		case file.isImagePack():
			_, entries, _ := w.store.readPack(file.path) // one that cannot be read goes
			w.thin(file, entries, wanted, 1)
		case file.stage != versionStage && (gone.folders[file.folder()] || !kept.folders[file.folder()]):
			w.remove(file)
		}
	}
	for _, file := range found.files { // the versions last, so that a sweep that is cut short can be made again
		stays := func(v storedVersion) bool { return v.file == file && !v.dropped }
		if file.stage == versionStage && !slices.ContainsFunc(versions, stays) {
			w.remove(file)
		}
	}
}
