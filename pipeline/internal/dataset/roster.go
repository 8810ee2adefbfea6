package dataset

import (
	"fmt"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/store"
)

// register tells the cache which version of the dataset this is, and whose images it has.
func (d *Dataset) register(path string, o Options) {
	if o.Store == nil || o.Store.ReadOnly {
		return
	}
	abs, _ := filepath.Abs(path)
	roster := store.Roster{Path: abs, Steps: d.Key}
	if l := d.loader; l == nil {
		for _, class := range d.Index.Classes {
			roster.People = append(roster.People, store.Person{Label: class})
		}
	} else {
		roster.People = l.people()
	}
	// Other options give another view of the same files, which supersedes nothing.
	series := store.NewKey("series", abs, decodeLabel(o.Load), o.Shape.String(),
		fmt.Sprintf("%q %q %d", slices.Sorted(slices.Values(o.Load.Exclude)), o.Load.Label, o.Load.MinPerClass))
	o.Store.Register(series, roster)
}

// people lists every image that was decoded, including those that were then left out.
func (l *loader) people() (people []store.Person) {
	for i, file := range l.source.Files {
		if l.ids[i] == (store.Key{}) {
			continue
		}
		if len(people) == 0 || people[len(people)-1].Label != file.Label {
			people = append(people, store.Person{Label: file.Label})
		}
		last := &people[len(people)-1]
		last.Images = append(last.Images, l.ids[i])
	}
	return people
}
