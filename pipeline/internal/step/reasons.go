package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/result"
)

// History is a run's settings, kept so that the next run on the dataset can say why it computes anything.
type History struct {
	Experiment string // as TOML, so that the run can be checked again
	Data       string // the dataset's key
	// Axes holds, by stage and then by setting, the values that the run had. A method's key is named as in "meansvd k".
	Axes map[Stage]map[string][]string
	// Reads holds, by stage, the state of each thing that the user's scripts read: a version, or else a state that starts with #.
	// Only the first line of its name is shown.
	Reads map[Stage]map[string]string
}

func histories(cache *store.Store) *store.StepIndex { return cache.ByStep(store.NewKey("histories")) }

// Histories returns the latest history of each dataset in the cache.
func Histories(cache *store.Store) (all []History) {
	for _, key := range histories(cache).FileKeys() {
		var h History
		if data, _ := histories(cache).ReadFile(key); json.Unmarshal(data, &h) == nil {
			all = append(all, h)
		}
	}
	return all
}

// Explain says why each stage computes any steps, and keeps this run's history for the next run on the dataset at path.
// If the dataset's key has changed, dataChange is asked how.
func Explain(c *result.Stages, cache *store.Store, path string, now History, dataChange func(before History) string) {
	key := store.NewKey("history 1", path)
	stored, _ := histories(cache).ReadFile(key)
	var before History
	var causes []string
	add := func(cause string) {
		if cause != "" && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if json.Unmarshal(stored, &before) != nil {
		add("no earlier run on this dataset")
	} else if before.Data != now.Data {
		add(dataChange(before))
	}
	for i, count := range c.InOrder() {
		for _, change := range changes(before.Axes[stageOrder[i]], now.Axes[stageOrder[i]]) {
			add(change)
		}
		for _, change := range changedReads(before.Reads[stageOrder[i]], now.Reads[stageOrder[i]]) {
			add(change)
		}
		if count.Computed > 0 {
			count.Why = cmp.Or(strings.Join(causes, "; "), "not in the cache")
		}
	}
	if data, err := json.Marshal(now); err == nil && !slices.Equal(data, stored) {
		histories(cache).WriteFile("memo", key, store.Memo, data)
	}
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

// changedReads describes each read that has a new state, as in "mine.py changed" or "numpy: 2.0.1 -> 2.1.0".
func changedReads(before, now map[string]string) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(now)) {
		title, _, _ := strings.Cut(name, "\n")
		switch old, had := before[name]; {
		case !had || old == now[name]:
		case strings.HasPrefix(old, "#"):
			found = append(found, title+" changed")
		default:
			found = append(found, fmt.Sprintf("%s: %s -> %s", title, old, now[name]))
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
