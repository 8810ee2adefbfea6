package store

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/wire"
)

// Roster says what one version of a dataset has in the cache, and whose it is. From the rosters,
// the store tells what later versions have superseded, and what belongs to one person.
type Roster struct {
	Path   string // the dataset's, absolute
	Steps  Key    // the scope that holds this version's steps
	People []Person
}

// Person is a label, and the ids that its images have on the shelves. A table's rows go by their digests.
type Person struct {
	Label  string
	Images []Key
}

// rosterStage names the rosters' files. The rosters of one series share a folder.
const rosterStage = "roster"

// keptVersions is how many versions of a dataset a run leaves: its own, and the one before, so that a change can be undone for free.
const keptVersions = 2

// Register records the version of a dataset that this run uses. A series is the versions that follow each other:
// one path, read with the same options. If this version is new, the steps and images of the oldest are removed.
func (s *Store) Register(series Key, r Roster) {
	if s.ReadOnly {
		return
	}
	data := r.encode(s.Dataset)
	scope, key := s.Scope(series), Key(Sum(data))
	if _, ok := scope.ReadFile(key); ok {
		return
	}
	if !scope.WriteFile(rosterStage, key, Memo, data) || !scope.HasFile(key) || len(scope.FileKeys()) <= keptVersions {
		return
	}
	found, err := takeInventory(filepath.Dir(s.dir))
	if err != nil {
		return // it only saves space
	}
	rosters, versions := found.rosters(), 1
	for i := range rosters {
		if file := rosters[i].file; filepath.Dir(file.path) == scope.dir && file.key != key {
			versions++
			rosters[i].dropped = versions > keptVersions
		}
	}
	// Rewriting a segment for the sake of a few images would cost more than it saves.
	const leastLive = 0.5
	(&sweeper{store: s}).dropVersions(found, rosters, leastLive)
}

func (r Roster) encode(dataset string) []byte {
	b := append(wire.AppendString(wire.AppendString(nil, dataset), r.Path), r.Steps[:]...)
	for _, person := range r.People {
		b = wire.AppendInt(wire.AppendString(b, person.Label), len(person.Images))
		for _, image := range person.Images {
			b = append(b, image[:]...)
		}
	}
	return b
}

// storedRoster is a roster that was read from the cache.
type storedRoster struct {
	Roster
	dataset string
	file    *cacheFile
	dropped bool // it is to go, with all that no other roster has
}

// rosters reads the sound rosters, the most recently used first.
func (found *inventory) rosters() []storedRoster {
	var rosters []storedRoster
	for _, file := range found.files {
		if file.stage != rosterStage {
			continue
		}
		data, _ := os.ReadFile(file.path)
		if Sum(data) != file.digest {
			continue
		}
		in, r := wire.NewReader(data), storedRoster{file: file}
		r.dataset, r.Path = in.String(), in.String()
		for in.Fill(r.Steps[:]); in.More(); {
			person := Person{Label: in.String(), Images: make([]Key, in.Int())}
			for i := range person.Images {
				in.Fill(person.Images[i][:])
			}
			r.People = append(r.People, person)
		}
		rosters = append(rosters, r)
	}
	slices.SortStableFunc(rosters, func(a, b storedRoster) int { return b.file.lastUse.Compare(a.file.lastUse) })
	return rosters
}

// holdings is what some rosters have between them.
type holdings struct {
	folders map[string]bool // the names of their steps' scopes
	images  map[Key]bool
}

// holdingsOf returns the holdings of the rosters that are dropped, or of those that are not.
func holdingsOf(rosters []storedRoster, dropped bool) holdings {
	h := holdings{map[string]bool{}, map[Key]bool{}}
	for _, r := range rosters {
		if r.dropped != dropped {
			continue
		}
		h.folders[r.Steps.String()] = true
		for _, person := range r.People {
			for _, image := range person.Images {
				h.images[image] = true
			}
		}
	}
	return h
}

// dropVersions removes the dropped rosters and what only they have. A segment that loses images
// is rewritten without them, if less than the share leastLive of its records are still wanted.
func (w *sweeper) dropVersions(found *inventory, rosters []storedRoster, leastLive float64) {
	gone, kept := holdingsOf(rosters, true), holdingsOf(rosters, false)
	maps.DeleteFunc(gone.images, func(image Key, _ bool) bool { return kept.images[image] })
	for _, file := range found.files {
		switch {
		case gone.folders[file.folder()] && !kept.folders[file.folder()]:
			w.remove(file)
		case file.isSegment() && len(gone.images) > 0:
			// Any other segment is left alone: it may be from a load that has not yet made its roster.
			_, entries, _ := listPack(w.store.FS, file.path)
			if slices.ContainsFunc(entries, func(e entry) bool { return gone.images[e.key] }) {
				w.thin(file, entries, func(image Key) bool { return kept.images[image] }, leastLive)
			}
		}
	}
	for _, r := range rosters { // last, so that a sweep that is cut short can be made again
		if r.dropped {
			w.remove(r.file)
		}
	}
}
