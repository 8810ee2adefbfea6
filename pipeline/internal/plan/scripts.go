package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/python"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// script is a user's Python file that the grid names.
type script struct {
	*python.Script
	loaded python.Reads // what its top level read
}

// loadWithScripts loads the dataset and lists the inputs. Meanwhile it loads any scripts, and then embeds the images.
func (d *Draft) loadWithScripts(ctx context.Context) error {
	loading, err := d.startScripts(ctx)
	if err != nil {
		return err
	}
	projections := func(all func(stages.Spec) bool) bool {
		return len(slice.Filter(d.Grid.Specs(config.Project), all)) == len(d.Grid.Specs(config.Project))
	}
	d.anySize = projections(stages.Spec.Scripted) // until the scripts show what they define
	err = d.load(ctx)
	if err := cmp.Or(loading.Wait(), err); err != nil {
		return err
	}
	if err := d.bindScripts(); err != nil {
		return err
	}
	if d.anySize && len(d.scripts) > 0 && !projections(project.Embeds) && len(d.Data.Sizes) > 1 {
		d.anySize = false
		if err := d.reload(ctx); err != nil {
			return err
		}
	}
	for {
		for _, s := range d.scripts {
			if err := d.identify(ctx, s); err != nil {
				return err
			}
		}
		d.Inputs, d.joined = nil, map[string]*joinedTable{}
		if err := d.listInputs(ctx); err != nil {
			return err
		}
		refused := len(d.refused)
		if err := d.embedAll(ctx); err != nil || len(d.refused) == refused {
			return err
		}
		if err := d.reload(ctx); err != nil { // the images with no face are now bad files
			return err
		}
	}
}

// reload loads the dataset again, after its options have changed.
func (w *Workspace) reload(ctx context.Context) error {
	changes := w.Data.Changes
	w.Data.Close()
	if err := w.load(ctx); err != nil {
		return err
	}
	w.Data.Changes = changes
	return nil
}

// startScripts starts to load each script that the grid names. Between them, they run a process for each worker.
func (d *Draft) startScripts(ctx context.Context) (*errgroup.Group, error) {
	loading := new(errgroup.Group)
	if d.access.NoScripts {
		return loading, nil
	}
	specs := slice.Filter(d.Grid.Specs(config.Project, config.Fit), stages.Spec.Scripted)
	paths := slice.Distinct(slice.Map(specs, func(s stages.Spec) string { return s.Text("path") }))
	for _, path := range paths {
		found, err := python.New(d.Python, path, parallel.Workers(ctx)/len(paths))
		if err != nil {
			return nil, err
		}
		d.scripts = append(d.scripts, &script{Script: found})
	}
	for _, s := range d.scripts {
		loading.Go(func() (err error) {
			s.loaded, err = s.Load(ctx)
			return err
		})
	}
	return loading, nil
}

// bindScripts gives the grid's SPECs their scripts, and refuses a script that lacks the function that its flag calls.
func (d *Draft) bindScripts() error {
	for _, s := range d.scripts {
		for _, axis := range []config.Axis{config.Project, config.Fit} {
			for _, value := range d.Grid.Axes[axis] {
				for i, spec := range value.Specs {
					switch {
					case !spec.Scripted() || spec.Text("path") != s.Path:
						continue
					case axis == config.Fit && !s.Defines(python.Classifier):
						return config.Usagef("for --fit, %s must define classifier(**keys)", s.Path)
					case axis == config.Project && s.Defines(python.Embed) == s.Defines(python.Transformer):
						return config.Usagef("for --project, %s must define either embed(files, **keys) or transformer(**keys)", s.Path)
					}
					value.Specs[i] = spec.WithScript(s.Script)
				}
			}
		}
	}
	return nil
}

// edition is one state of all that a script was seen to read inside its functions.
type edition struct {
	ID    string
	Reads python.Reads
}

// identify sets a script's identity. What its top level reads is known already, but what its functions read shows only
// as the steps are computed. So the cache keeps a list of editions, to which each such read is added before any step that
// rests on it is stored. A run takes the edition whose reads are all unchanged, or else starts a new one.
func (d *Draft) identify(ctx context.Context, s *script) error {
	key, index := readsKey(s.loaded), d.Cache.StepIndex
	if first := slices.IndexFunc(d.scripts, func(o *script) bool { return maps.Equal(o.loaded, s.loaded) }); d.scripts[first] != s {
		key = store.NewKey(key.String(), s.Path) // a copy in another folder may read other files
	}
	if s.Defines(python.Embed) { // its rows serve every dataset
		index = d.Store.ByStep(store.NewKey("scripts"))
	}
	var editions []edition
	stored, _ := index.ReadFile(key)
	_ = json.Unmarshal(stored, &editions) // there are none at first
	var names []string
	for _, e := range editions {
		names = slices.AppendSeq(names, maps.Keys(e.Reads))
	}
	now, err := s.States(ctx, slice.Distinct(names))
	if err != nil {
		return err
	}
	current := slices.IndexFunc(editions, func(e edition) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(e.Reads)), func(name string) bool { return e.Reads[name] != now[name] })
	})
	if current < 0 {
		current, editions = len(editions), append(editions, edition{readsKey(now).String(), now})
	}
	s.Identity = key.String() + editions[current].ID
	s.OnReads = func(reads python.Reads) {
		maps.DeleteFunc(reads, func(name, _ string) bool { return s.loaded[name] != "" })
		editions[current].Reads = reads
		data, _ := json.Marshal(editions) // it cannot fail
		if !slices.Equal(data, stored) {
			index.WriteFile("memo", key, store.Memo, data)
		}
	}
	return s.AddReads(editions[current].Reads)
}

// readsKey stands for some reads, wherever their files lie.
func readsKey(reads python.Reads) store.Key {
	lines := []string{"reads"}
	for name, state := range reads {
		_, path, _ := strings.Cut(name, " ")
		lines = append(lines, fmt.Sprint(filepath.Base(path), " ", state))
	}
	slices.Sort(lines)
	return store.NewKey(lines...)
}
