package forget

import (
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// people is what the cache and the runs' records say of those who are to be forgotten.
type people struct {
	labels []string
	images map[store.Key]bool
	// otherLabels have each been given to one of their images. What lists only labels may hold them under one of these.
	otherLabels map[string]bool
	known       map[string]bool // everyone's labels
}

// identify finds the images that have had one of the labels, and those that the same people had under an earlier or a later one.
func identify(artifacts string, labels []string, records []*runfiles.Record) (*people, error) {
	p := &people{labels: labels, images: map[store.Key]bool{}, otherLabels: map[string]bool{}, known: map[string]bool{}}
	cached, err := store.People(artifacts)
	if err != nil {
		return nil, err
	}
	// The records are read afresh each time, since a year of nightly runs would not fit in memory.
	everyone := func(visit func(store.Person)) {
		for _, person := range cached {
			visit(person)
		}
		for _, r := range records {
			recorded, _ := r.People()
			for _, person := range recorded {
				visit(person)
			}
		}
	}
	p.loadPending(artifacts)
	everyone(func(person store.Person) {
		p.known[person.Label] = true
		if slices.Contains(labels, person.Label) {
			p.add(person.Images)
		}
	})
	var renamed []store.Key
	everyone(func(person store.Person) {
		theirs := p.count(person.Images)
		if theirs > 0 {
			p.otherLabels[person.Label] = true
		}
		if 2*theirs > len(person.Images) { // It is one of them, and not someone who was given an image by mistake.
			renamed = append(renamed, person.Images...)
		}
	})
	p.add(renamed)
	return p, nil
}

func (p *people) add(images []store.Key) {
	for _, image := range images {
		p.images[image] = true
	}
}

// count returns how many of the images are theirs.
func (p *people) count(images []store.Key) (theirs int) {
	for _, image := range images {
		if p.images[image] {
			theirs++
		}
	}
	return theirs
}

// pendingPath names a file that lists their images' digests, for as long as some runs that hold them have been left.
func (p *people) pendingPath(artifacts string) string {
	return filepath.Join(artifacts, "forgetting-"+store.NewKey(slices.Sorted(slices.Values(p.labels))...).String())
}

func (p *people) savePending(artifacts string) error {
	var data []byte
	for image := range p.images {
		data = append(data, image[:]...)
	}
	return atomicfile.Write(p.pendingPath(artifacts), atomicfile.Bytes(data))
}

func (p *people) loadPending(artifacts string) {
	data, _ := os.ReadFile(p.pendingPath(artifacts))
	for size := len(store.Key{}); len(data) >= size; data = data[size:] {
		p.images[store.Key(data)] = true
	}
}
