package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
)

// history is a run's settings, kept so that the next run on the dataset can say why it computes anything.
type history struct {
	Experiment string                         // as TOML, for [Recompute]
	Data       string                         // the dataset's key
	Axes       map[string]map[string][]string // by stage, then by setting, its values
}

func (r *runner) history() history {
	var experiment strings.Builder
	_ = r.e.WriteTOML(&experiment) // at worst, Recompute passes over this run
	h := history{experiment.String(), r.data.Key.String(), map[string]map[string][]string{stageLoad: {}, stageProject: {}, stageFit: {}, stageScore: {}}}
	seen := map[[3]string]bool{}
	add := func(stage, name, value string) {
		if id := [3]string{stage, name, value}; !seen[id] {
			seen[id], h.Axes[stage][name] = true, append(h.Axes[stage][name], value)
		}
	}
	addSpec := func(stage, flag string, s stages.Spec, settings []spec.Setting) {
		add(stage, flag, s.Name())
		add(stage, s.Name()+" version", strconv.Itoa(s.Version()))
		for _, setting := range settings {
			add(stage, s.Name()+" "+setting.Key, setting.Value)
		}
	}
	add(stageLoad, "crop", cmp.Or(r.e.Crop, "none"))
	add(stageProject, "mirror", fmt.Sprint(r.e.Mirror))
	add(stageProject, "select", fmt.Sprint(r.e.Select))
	add(stageProject, "keep-duplicates", fmt.Sprint(r.e.KeepDuplicates))
	for _, in := range r.inputs {
		add(stageLoad, "size", in.sizeName())
		add(stageProject, "prep", cmp.Or(in.prep.Canonical(), "none"))
	}
	for _, s := range r.grid.splits {
		addSpec(stageProject, "split", s, s.Settings())
	}
	if r.e.Train != "" {
		add(stageProject, "split", r.splits[0].name)
	}
	for _, s := range slices.Concat(r.grid.projections...) {
		addSpec(stageProject, "project", s, s.Settings())
	}
	for _, s := range r.grid.fits {
		addSpec(stageFit, "fit", s, s.Model().Settings())
		addSpec(stageScore, "fit", s, s.Settings())
	}
	return h
}

// histories holds the latest history of each dataset's path.
func histories(cache *store.Store) *store.Scope { return cache.Scope(store.NewKey("histories")) }

// explain counts the steps, says why each stage computes any, and keeps this run's settings for the next.
func (r *runner) explain() Stages {
	counts, now := r.ledger.stages(), r.history()
	scope, key := histories(r.cache), store.NewKey("history 1", r.e.Absolute().Dataset)
	stored, _ := scope.ReadFile(key)
	var before history
	var causes []string
	switch {
	case json.Unmarshal(stored, &before) != nil:
		causes = []string{"no earlier run on this dataset"}
	case before.Data != now.Data && r.data.Changes.String() != "":
		causes = []string{r.data.Changes.String()}
	case before.Data != now.Data && slices.Equal(before.Axes[stageLoad]["crop"], now.Axes[stageLoad]["crop"]):
		causes = []string{"the images or their labels changed"}
	}
	steps := []*Steps{&counts.Load, &counts.Project, &counts.Fit, &counts.Score}
	for i, stage := range []string{stageLoad, stageProject, stageFit, stageScore} {
		for _, change := range changes(before.Axes[stage], now.Axes[stage]) {
			if !slices.Contains(causes, change) {
				causes = append(causes, change)
			}
		}
		if steps[i].Computed > 0 {
			steps[i].Why = cmp.Or(strings.Join(causes, "; "), "not in the cache")
		}
	}
	if data, err := json.Marshal(now); err == nil && !slices.Equal(data, stored) {
		scope.WriteFile("memo", key, store.Memo, data)
	}
	return counts
}

// changes describes each setting that has a new value, as in "meansvd k: 7 -> 8".
func changes(before, now map[string][]string) []string {
	now = maps.Clone(now)
	for name := range before {
		if method, _, isKey := strings.Cut(name, " "); isKey && now[name] == nil && usesMethod(now, method) {
			now[name] = []string{"default"} // a key with no default value, such as dims, was dropped
		}
	}
	var found []string
	for _, name := range slices.Sorted(maps.Keys(now)) {
		old, had := before[name]
		method, _, isKey := strings.Cut(name, " ")
		if !had && (!isKey || !usesMethod(before, method)) {
			continue // a new method is named once, not key by key
		}
		isOld := map[string]bool{}
		for _, value := range old {
			isOld[value] = true
		}
		added := slices.DeleteFunc(slices.Clone(now[name]), func(value string) bool { return isOld[value] })
		switch {
		case len(added) == 0:
		case had && len(now[name])-len(added) == len(old):
			found = append(found, fmt.Sprintf("%s: %s added", name, shortList(added)))
		default:
			found = append(found, fmt.Sprintf("%s: %s -> %s", name, cmp.Or(shortList(old), "default"), shortList(now[name])))
		}
	}
	return found
}

func usesMethod(axes map[string][]string, method string) bool {
	return slices.Contains(slices.Concat(axes["split"], axes["project"], axes["fit"]), method)
}

func shortList(values []string) string {
	if len(values) > 5 {
		values = []string{values[0], values[1], "...", values[len(values)-1]}
	}
	return strings.Join(values, ",")
}
