package pipeline

import (
	"cmp"
	"fmt"
	"strconv"
	"testing"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// needs holds what must be set for a key to have an effect.
var needs = map[string]string{"center": ":metric=cosine"}

// everyForm lists each method at its defaults, and with each other word that one of its keys takes.
func everyForm(methods []stages.Description, more ...string) []string {
	var texts []string
	for _, m := range methods {
		if m.Scripted {
			continue
		}
		texts = append(texts, m.Name)
		for _, key := range m.Keys {
			for _, word := range key.Words {
				if word != key.Default {
					texts = append(texts, m.Name+":"+key.Name+"="+word+needs[key.Name])
				}
			}
		}
	}
	return append(texts, more...)
}

// everyChange lists each form of each method, and after it that form with each number in turn changed.
func everyChange(methods []stages.Description) (texts []string) {
	for _, m := range methods {
		for _, form := range everyForm([]stages.Description{m}) {
			texts = append(texts, form)
			for _, key := range m.Keys {
				usual, _ := strconv.ParseFloat(key.Default, 64)
				switch {
				case key.Kind == spec.Float:
					texts = append(texts, fmt.Sprint(form, ":", key.Name, "=", cmp.Or(usual/2, 0.5)))
				case key.Kind == spec.Int && usual == 2:
					texts = append(texts, form+":"+key.Name+"=1")
				case key.Kind == spec.Int:
					texts = append(texts, form+":"+key.Name+"=2")
				}
			}
		}
	}
	return texts
}

// A setting that is missing from a key would be answered with the steps of the run before.
func TestEverySettingThatMattersIsInTheKeys(t *testing.T) {
	t.Parallel()
	base := smallExperiment(t)
	base.Dataset = writePatterns(t, t.TempDir(), stages.Size{Width: 40, Height: 44}, 4, 6)
	changes := []func(*Experiment){
		func(*Experiment) {},
		func(e *Experiment) { e.Crop = "30x30+0+0" },
		func(e *Experiment) { e.Crop = "30x30+1+0" },
		func(e *Experiment) { e.Size = []string{"30x30"} },
		func(e *Experiment) { e.Size = []string{"25x36"} },
		func(e *Experiment) { e.Exclude = []string{"0.pgm"} },
		func(e *Experiment) { e.Label = `/(\d)` },
		func(e *Experiment) { e.Select = true },
		func(e *Experiment) { e.Mirror = true },
		func(e *Experiment) { e.Prep = []string{"gamma+equalize"} },
		func(e *Experiment) { e.Prep = []string{"equalize+gamma"} },
		func(e *Experiment) { e.Split, e.Train, e.Test = nil, `[012]\.`, `3\.` },
		func(e *Experiment) { e.Split, e.Train, e.Test = nil, `[012]\.`, `4\.` },
		func(e *Experiment) { e.Split, e.Train, e.Test = nil, `[013]\.`, `4\.` },
	}
	for _, text := range everyChange(project.PrepMethods()) {
		changes = append(changes, func(e *Experiment) { e.Prep = []string{text} })
	}
	for _, text := range append(everyChange(project.Methods()), "pca+singular", "pca+singular:weight=2", "singular+pca") {
		changes = append(changes, func(e *Experiment) { e.Project = []string{text} })
	}
	for _, text := range everyChange(fit.Methods()) {
		changes = append(changes, func(e *Experiment) { e.Fit, e.Project = []string{text}, []string{"pixels"} })
	}
	for _, text := range everyChange(score.Methods()) {
		changes = append(changes, func(e *Experiment) { e.Split, e.Fit = []string{text}, []string{"nearest"} })
	}
	if testing.Short() {
		changes = changes[:20]
	}
	compared := 0
	for _, change := range changes {
		e := base
		change(&e)
		fresh := e
		fresh.Artifacts = t.TempDir()
		cached := tryRun(t.Context(), e, plan.Access{})
		cached.mustEqual(t, tryRun(t.Context(), fresh, plan.Access{}), fmt.Sprint(config.Flags(config.Experiment(e))))
		if cached.err == nil {
			compared++
		}
	}
	if compared < len(changes)*3/4 { // the rest are refused, such as a split that needs a file
		t.Errorf("only %d of %d experiments gave results", compared, len(changes))
	}
}
