package store

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Group is the entries that share a dataset, a stage and settings.
type Group struct {
	Dataset  string    `json:"dataset"`
	Stage    string    `json:"stage"`
	Settings string    `json:"settings"`
	Steps    int       `json:"steps"`
	Bytes    int64     `json:"bytes"`
	LastUse  time.Time `json:"last_use"`
}

// Total is all that the cache holds of one dataset.
type Total struct {
	Dataset    string    `json:"dataset"`
	Versions   int       `json:"versions"`    // states of its files, or ways to read them
	ImageBytes int64     `json:"image_bytes"` // the part of Bytes that is kept for each image, and serves every version
	Bytes      int64     `json:"bytes"`
	LastUse    time.Time `json:"last_use"`
}

// Listing sums up the cache. An image that several datasets have counts for the one that first needed it.
type Listing struct {
	Datasets []Total `json:"datasets"`
	Entries  []Group `json:"entries"` // these include the memos, which belong to no dataset
}

// List sums up the cache.
func List(artifacts string) (*Listing, error) {
	found, err := takeInventory(artifacts)
	if err != nil {
		return nil, err
	}
	found.readLabels(newStore(artifacts, Options{ReadOnly: true}))
	// In this order, the last use is set last.
	slices.SortFunc(found.files, func(a, b *cacheFile) int { return a.lastUse.Compare(b.lastUse) })
	groups, totals := map[Group]Group{}, map[string]Total{}
	for _, file := range found.files {
		for _, part := range file.parts {
			id := Group{Dataset: file.dataset, Stage: file.stage, Settings: part.Settings}
			g := cmp.Or(groups[id], id)
			g.Steps += part.Steps
			g.Bytes += part.Bytes
			g.LastUse = file.lastUse
			groups[id] = g
		}
		t := totals[file.dataset]
		t.Dataset, t.LastUse = file.dataset, file.lastUse
		t.Bytes += file.size
		if file.isImagePack() {
			t.ImageBytes += file.size
		} else if file.stage == versionStage {
			t.Versions++
		}
		totals[file.dataset] = t
	}
	delete(totals, "")
	l := &Listing{slices.AppendSeq([]Total{}, maps.Values(totals)), slices.AppendSeq([]Group{}, maps.Values(groups))}
	slices.SortFunc(l.Datasets, func(a, b Total) int { return cmp.Compare(a.Dataset, b.Dataset) })
	slices.SortFunc(l.Entries, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Settings, b.Settings))
	})
	return l, nil
}

// readLabels fills in each file's dataset and parts. A file of its own goes with the pack entry that has
// the same key, or else with the packs in its folder. A damaged pack is left without labels.
func (found *inventory) readLabels(s *Store) {
	owners, datasetOf := map[Key]Group{}, map[string]string{}
	for _, file := range found.files {
		if !file.isPack() {
			continue
		}
		p, entries, _ := s.readPack(file.path)
		for i, e := range entries {
			if i == 0 {
				file.dataset, datasetOf[file.folder()] = p.dataset, p.dataset
				file.parts = []Group{{Settings: e.label, Bytes: p.offsets[0]}}
			} else if e.label != entries[i-1].label {
				file.parts = append(file.parts, Group{Settings: e.label})
			}
			part := &file.parts[len(file.parts)-1]
			part.Bytes += e.size
			if file.kind != Pixels { // the image's facts count as its step
				part.Steps++
			}
			if file.kind == stepsKind {
				owners[e.key] = Group{Dataset: p.dataset, Settings: e.label}
			}
		}
	}
	for _, v := range found.versions() {
		owners[v.file.key] = Group{Dataset: v.dataset}
	}
	for _, file := range found.files {
		if file.parts == nil {
			owner := cmp.Or(owners[file.key], Group{Dataset: datasetOf[file.folder()]})
			owner.Bytes = file.size
			file.dataset, file.parts = owner.Dataset, []Group{owner}
		}
	}
}
