package store

import (
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/wire"
)

// Version says what one version of a dataset has in the cache, and whose it is. From these records,
// the store tells what later versions have superseded, and what belongs to one person.
type Version struct {
	Path   string // the dataset's, absolute
	Steps  Key    // the folder that holds this version's steps
	People []Person
}

// Person is a label, and the ids that its images have in an [ImageIndex]. A table's rows go by their digests.
type Person struct {
	Label  string
	Images []Key
}

// versionStage names the files of versions. Those of one dataset share a folder.
const versionStage = "roster"

// keptVersions is how many versions of a dataset a run leaves: its own, and the one before, so that a change can be undone for free.
const keptVersions = 2

// Register records the version of a dataset that this run uses. The dataset's key stands for its path and the options that
// it is read with. If this version is new, the steps and images of the oldest are removed.
func (s *Store) Register(dataset Key, v Version) {
	if s.ReadOnly {
		return
	}
	data := v.encode(s.Dataset)
	known, key := s.ByStep(dataset), Key(Sum(data))
	if _, ok := known.ReadFile(key); ok {
		return
	}
	if !known.WriteFile(versionStage, key, Memo, data) || !known.HasFile(key) || len(known.FileKeys()) <= keptVersions {
		return
	}
	found, err := takeInventory(filepath.Dir(s.dir))
	if err != nil {
		return // The rest only saves space.
	}
	versions, count := found.versions(), 1
	for i := range versions {
		if file := versions[i].file; filepath.Dir(file.path) == known.dir && file.key != key {
			count++
			versions[i].dropped = count > keptVersions
		}
	}
	// Rewriting a pack for the sake of a few images would cost more than it saves.
	const leastLive = 0.5
	(&sweeper{store: s}).dropVersions(found, versions, leastLive)
}

func (v Version) encode(dataset string) []byte {
	b := append(wire.AppendString(wire.AppendString(nil, dataset), v.Path), v.Steps[:]...)
	return AppendPeople(b, v.People)
}

// AppendPeople appends each person's label, their number of images, and the images' ids.
func AppendPeople(b []byte, people []Person) []byte {
	size := 0
	for _, person := range people {
		size += 2*binary.MaxVarintLen64 + len(person.Label) + len(person.Images)*len(Key{})
	}
	b = slices.Grow(b, size)
	for _, person := range people {
		b = wire.AppendInt(wire.AppendString(b, person.Label), len(person.Images))
		for _, image := range person.Images {
			b = append(b, image[:]...)
		}
	}
	return b
}

// ReadPeople reads all that is left in a reader as the bytes of [AppendPeople].
func ReadPeople(in *wire.Reader) (people []Person) {
	for in.More() {
		person := Person{Label: in.String(), Images: make([]Key, in.Int())}
		for i := range person.Images {
			in.Fill(person.Images[i][:])
		}
		people = append(people, person)
	}
	return people
}

// storedVersion is a version that was read from the cache.
type storedVersion struct {
	Version
	dataset string
	file    *cacheFile
	dropped bool // it is to go, with all that no other version has
}

// versions reads the sound versions, the most recently used first.
func (found *inventory) versions() []storedVersion {
	var versions []storedVersion
	for _, file := range found.files {
		if file.stage != versionStage {
			continue
		}
		data, _ := os.ReadFile(file.path)
		if Sum(data) != file.digest {
			continue
		}
		in, v := wire.NewReader(data), storedVersion{file: file}
		v.dataset, v.Path = in.String(), in.String()
		in.Fill(v.Steps[:])
		v.People = ReadPeople(in)
		versions = append(versions, v)
	}
	slices.SortStableFunc(versions, func(a, b storedVersion) int { return b.file.lastUse.Compare(a.file.lastUse) })
	return versions
}

// contents is what some versions have between them.
type contents struct {
	folders map[string]bool // the names of their steps' folders
	images  map[Key]bool
}

// contentsOf returns the contents of the versions that are dropped, or of those that are not.
func contentsOf(versions []storedVersion, dropped bool) contents {
	h := contents{map[string]bool{}, map[Key]bool{}}
	for _, v := range versions {
		if v.dropped != dropped {
			continue
		}
		h.folders[v.Steps.String()] = true
		for _, person := range v.People {
			for _, image := range person.Images {
				h.images[image] = true
			}
		}
	}
	return h
}

// dropVersions removes the dropped versions and what only they have. A pack that loses images
// is rewritten without them, if less than the share leastLive of its entries are still wanted.
func (w *sweeper) dropVersions(found *inventory, versions []storedVersion, leastLive float64) {
	gone, kept := contentsOf(versions, true), contentsOf(versions, false)
	maps.DeleteFunc(gone.images, func(image Key, _ bool) bool { return kept.images[image] })
	for _, file := range found.files {
		switch {
		case gone.folders[file.folder()] && !kept.folders[file.folder()]:
			w.remove(file)
		case file.isImagePack() && len(gone.images) > 0:
			// Any other pack is left alone: it may be from a load that has not yet made its version.
			_, entries, _ := w.store.readPack(file.path)
			if slices.ContainsFunc(entries, func(e entry) bool { return gone.images[e.key] }) {
				w.thin(file, entries, func(image Key) bool { return kept.images[image] }, leastLive)
			}
		}
	}
	for _, v := range versions { // last, so that a sweep that is cut short can be made again
		if v.dropped {
			w.remove(v.file)
		}
	}
}
