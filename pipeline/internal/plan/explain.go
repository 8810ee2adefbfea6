package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
)

// Explain counts the steps, says why each stage computes any, and keeps this run's settings for the next.
func (p *Plan) Explain() result.Stages {
	counts, now := p.Cache.Ledger.Counts(), p.history()
	step.Explain(&counts, p.Store, config.Absolute(p.Experiment).Dataset, now, func(before step.History) string {
		samePixels := !slices.ContainsFunc(pixelSettings, func(name string) bool {
			return !slices.Equal(before.Axes[step.Load][name], now.Axes[step.Load][name])
		})
		if changes := p.Data.Changes.String(); changes != "" || !samePixels {
			return changes
		}
		return "the images or their labels changed"
	})
	return counts
}

// pixelSettings are the settings of the load stage that change the pixels. The others change which images there are, and show as that.
var pixelSettings = []string{"align", "crop"}

// history lists the settings under the first stage whose steps depend on them.
func (p *Plan) history() step.History {
	var experiment strings.Builder
	_ = p.WriteTOML(&experiment) // at worst, this run cannot be checked again
	h := step.History{Experiment: experiment.String(), Data: p.Data.Key.String(), Axes: map[step.Stage]map[string][]string{
		step.Load: {}, step.Project: {}, step.Fit: {}, step.Score: {},
	}}
	seen := map[[3]string]bool{}
	add := func(stage step.Stage, name, value string) {
		if id := [3]string{string(stage), name, value}; !seen[id] {
			seen[id] = true
			h.Axes[stage][name] = append(h.Axes[stage][name], value)
		}
	}
	addSpec := func(stage step.Stage, axis config.Axis, s stages.Spec, settings []spec.Setting) {
		add(stage, axis.String(), s.Name())
		add(stage, s.Name()+" version", strconv.Itoa(s.Version()))
		for _, setting := range settings {
			add(stage, s.Name()+" "+setting.Key, setting.Value)
		}
	}
	for _, s := range p.Switches() {
		value := cmp.Or(strings.Join(s.Values(), " "), "none")
		if on, isSwitch := s.Field.(*bool); isSwitch {
			value = strconv.FormatBool(*on)
		}
		if slices.Contains(pixelSettings, s.Name) {
			add(step.Load, s.Name, value)
		} else if s.Stage != "load" {
			add(step.Project, s.Name, value) // the folds decide what a projection learns from
		}
	}
	for _, in := range p.Inputs {
		add(step.Load, "size", sizeName(in.Size))
		add(step.Project, "prep", cmp.Or(in.Prep.Canonical(), "none"))
	}
	for _, axis := range []config.Axis{config.Split, config.Project} {
		for _, s := range p.Grid.Specs(axis) {
			addSpec(step.Project, axis, s, s.Settings())
		}
	}
	for _, s := range p.Grid.Specs(config.Fit) {
		addSpec(step.Fit, config.Fit, s, s.Model().Settings())
		addSpec(step.Score, config.Fit, s, s.Settings())
	}
	for _, value := range p.Grid.Axes[config.Degrade] {
		add(step.Score, "degrade", cmp.Or(value.Specs.Canonical(), "none"))
	}
	h.Reads = p.scriptReads()
	return h
}

// scriptReads lists what the user's scripts read, under the first stage that calls them.
func (p *Plan) scriptReads() map[step.Stage]map[string]string {
	reads := map[step.Stage]map[string]string{step.Project: {}, step.Fit: {}}
	for stage, axis := range map[step.Stage]config.Axis{step.Project: config.Project, step.Fit: config.Fit} {
		for _, s := range p.scripts {
			if !slices.ContainsFunc(p.Grid.Specs(axis), func(spec stages.Spec) bool { return spec.Script() == s.Script }) {
				continue
			}
			for name, state := range s.Reads() {
				reads[stage][s.Title(name)] = state
			}
		}
	}
	for key, e := range p.embeddings { // under its key, so that it is compared only when nothing else has changed
		reads[step.Project]["what "+e.spec.Text("path")+" returns for cached images\n"+key.String()] = "#" + strconv.Itoa(e.generation)
	}
	return reads
}
