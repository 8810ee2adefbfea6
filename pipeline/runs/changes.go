package runs

import (
	"maps"
	"slices"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/result"
)

// SettingChange is a setting that differs between two runs. An empty value is one that was not given.
type SettingChange struct {
	Key string `json:"key"` // a flag's name, or a method's key such as "msd:c" whose default has changed
	A   string `json:"a"`
	B   string `json:"b"`
}

// decidesNothing lists the keys of an experiment file that change no result. The defaults are compared one by one.
var decidesNothing = []string{"format", "name", "artifacts", "out", "workers", "memory", "defaults"}

// settingKeys returns, in order, the keys that any of the runs has and that can change a result.
func settingKeys(all ...*Run) (keys []string) {
	for _, r := range all {
		keys = slices.AppendSeq(keys, maps.Keys(r.settings))
	}
	slices.Sort(keys)
	return slice.Filter(slices.Compact(keys), func(key string) bool { return !slices.Contains(decidesNothing, key) })
}

func changedSettings(a, b *Run) []SettingChange {
	changes := []SettingChange{}
	for _, key := range settingKeys(a, b) {
		if inA, inB := a.given(key), b.given(key); inA != inB {
			changes = append(changes, SettingChange{key, inA, inB})
		}
	}
	defaultsA, _ := spec.DefaultValues(a.settings["defaults"]) // a run records one value for each
	defaultsB, _ := spec.DefaultValues(b.settings["defaults"])
	for _, key := range slices.Sorted(maps.Keys(defaultsA)) {
		if inB, both := defaultsB[key]; both && inB != defaultsA[key] {
			changes = append(changes, SettingChange{key, defaultsA[key], inB})
		}
	}
	return changes
}

// given returns a setting's values, or "" if it is switched off. An older release does not write the settings that it lacks.
func (r *Run) given(key string) string {
	text := strings.Join(slices.Sorted(slices.Values(r.settings[key])), " ")
	if text == "false" || text == none && slices.Contains(result.Axes, key) {
		return ""
	}
	return text
}

// Distinctions returns, for each run that has no name, its values of the settings that differ among such runs on its dataset.
func Distinctions(all []*Run) []string {
	texts := make([]string, len(all))
	for _, places := range group.By(all, func(r *Run) [2]string { return [...]string{r.Name, r.Dataset} }) {
		alike := slice.Pick(all, places)
		if alike[0].Name != "" {
			continue
		}
		differs := func(key string) bool { return slice.Varies(alike, func(r *Run) string { return r.given(key) }) }
		keys := slice.Filter(settingKeys(alike...), differs)
		for i, r := range alike {
			var settings []string
			for _, key := range keys {
				if value := r.given(key); value != "" && value != native {
					settings = append(settings, strings.TrimSuffix(key+" "+value, " true"))
				}
			}
			texts[places[i]] = strings.Join(settings, ", ")
		}
	}
	return texts
}

// DataChange is how the tested images, or pairs, differ between two runs.
type DataChange struct {
	OnlyA      []string `json:"tested_only_in_a"`
	OnlyB      []string `json:"tested_only_in_b"`
	Relabelled []string `json:"relabelled"`
	// Unexplained is set if the runs read different data, although they have the same settings, tests and folds.
	// Then an image's content has changed, or an image that only trains, or the release that decoded them.
	Unexplained bool `json:"other_change"`
}

// changedData needs c's cells and settings.
func (p pairing) changedData(c *Comparison) DataChange {
	var onlyA, onlyB, relabelled []test
	for inA, inB := range p.subjects() {
		switch {
		case len(inB) == 0:
			onlyA = append(onlyA, p.a.tests[inA[0]])
		case len(inA) == 0:
			onlyB = append(onlyB, p.b.tests[inB[0]])
		case p.a.tests[inA[0]].truth != p.b.tests[inB[0]].truth:
			relabelled = append(relabelled, p.b.tests[inB[0]])
		}
	}
	texts := p.b.texts
	d := DataChange{OnlyA: texts.sortedNames(onlyA), OnlyB: texts.sortedNames(onlyB), Relabelled: texts.sortedNames(relabelled)}
	// Only these settings have no part in the digest of the data.
	readsOtherData := func(s SettingChange) bool {
		return !slices.Contains([]string{"dataset", "size", "prep", "fit", "select", "mirror", "degrade", "false-accept"}, s.Key)
	}
	explained := len(d.OnlyA)+len(d.OnlyB)+len(d.Relabelled) > 0 || slices.ContainsFunc(c.Settings, readsOtherData) ||
		slices.ContainsFunc(c.Cells, func(cell CellChange) bool { return cell.Moved > 0 })
	d.Unexplained = !explained && c.A.dataDigest != c.B.dataDigest
	return d
}
