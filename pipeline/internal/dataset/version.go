package dataset

import (
	"fmt"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages/load"
)

// register tells the cache which version of the dataset this is, and whose images it has.
func (d *Dataset) register(path string, o Options) {
	if o.Store == nil || o.Store.ReadOnly {
		return
	}
	abs, _ := filepath.Abs(path)
	// Other options give another view of the same files, which supersedes nothing.
	view := o.Load
	dataset := store.NewKey("series", abs, decodeLabel(view), o.Shape.String(), view.Label, view.Root, view.Features, view.LabelColumn,
		fmt.Sprintf("%q %d %d", slices.Sorted(slices.Values(view.Exclude)), view.MinPerClass, view.Need))
	if view.Template.Column != "" {
		dataset = store.NewKey(dataset.String(), fmt.Sprintf("%q %q", view.Template, view.Meta))
	}
	o.Store.Register(dataset, store.Version{Path: abs, Steps: d.Key, People: d.People()})
}

// People lists every image that was decoded, including those that were then left out, or else every row of the table.
func (d *Dataset) People() (people []store.Person) {
	images, first := make([]store.Key, 0, d.Index.Len()), 0 // the last person's images start at first
	add := func(label string, image store.Key) {
		if len(people) == 0 || people[len(people)-1].Label != label {
			people, first = append(people, store.Person{Label: label}), len(images)
		}
		images = append(images, image)
		people[len(people)-1].Images = slices.Clip(images[first:])
	}
	if d.kind == tableRows {
		for row, label := range d.Index.Labels {
			shares := []load.Share{{Row: d.Files[row]}}
			if d.Templates != nil {
				shares = d.Templates[row]
			}
			for _, share := range shares {
				add(d.Index.Classes[label], d.tables[0].Rows.Digest(share.Row))
			}
		}
		return people
	}
	l := d.loader
	for i, file := range l.source.Files {
		if l.ids[i] != (store.Key{}) {
			add(file.Label, l.ids[i])
		}
		if content := store.Key(l.memo.digest(i)); content != l.ids[i] { // so that it is known under any alignment
			add(file.Label, content)
		}
	}
	return people
}
