package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/result"
)

// recipes are fixed sets of settings, the same for every dataset.
var recipes = map[string]Experiment{
	"best": {
		Size:    []string{"64x80"},
		Prep:    []string{"median:beyond=0.15+gamma"},
		Project: []string{"gabor:levels=2:mirror=0.25+lbp:mirror=0.25:weight=0.03"},
		Fit:     []string{"ridge:lambda=0.1"},
	},
	"embeddings": {Fit: []string{"cosine"}, Split: []string{"allpairs"}},
	"unseen": {
		Size: []string{"72x90"},
		Prep: []string{"median:beyond=0.15+gamma"},
		Project: []string{"gabor:scales=2:mirror=0.5" + // fine stripes
			"+gabor:across=10:down=12:wavelength=7:scales=3:mirror=0.5" + // coarse ones
			"+lbp:mirror=0.5" +
			"+hog:across=12:down=15:mirror=0.5" +
			"+hog:across=10:down=12:top=0.42:sides=0.2:mirror=0.5"}, // the nose and the mouth
		Fit: []string{"plda:axes=250:floor=0.5"},
	},
}

// RecipeOf returns the name of the recipe that has all a cell's settings, or "".
func RecipeOf(cell result.Cell) string {
	values := cell.Values()
	has := func(axis Axis, own []string) bool {
		return own == nil || axis.Canonical(own[0]) == axis.Canonical(values[axis])
	}
	for name, e := range recipes {
		if e.Project == nil { // It takes a table's features as they are.
			e.Prep, e.Project = []string{result.None}, []string{"table"}
		}
		if has(Size, e.Size) && has(Split, e.Split) && has(Prep, e.Prep) && has(Fit, e.Fit) && has(Project, e.Project) {
			return name
		}
	}
	return ""
}

// withRecipe replaces e's recipe by the settings that it stands for. Those that e has already stay.
func (e Experiment) withRecipe() (Experiment, error) {
	if e.Recipe == "" {
		return e, nil
	}
	recipe, ok := recipes[e.Recipe]
	if !ok {
		names := slices.Sorted(maps.Keys(recipes))
		return e, Usagef("there is no recipe %q%s; the recipes are %s",
			e.Recipe, spec.Suggest(e.Recipe, names), english.WordSeries(names, "and"))
	}
	e.Recipe = ""
	e.Size, e.Prep = orList(e.Size, recipe.Size...), orList(e.Prep, recipe.Prep...)
	e.Project, e.Fit = orList(e.Project, recipe.Project...), orList(e.Fit, recipe.Fit...)
	if e.Test == "" { // patterns take the place of a split
		e.Split = orList(e.Split, recipe.Split...)
	}
	return e, nil
}

// RecipeFlags returns the flags that e's recipe stands for, with any that e overrides in their place.
func RecipeFlags(e Experiment) (string, error) {
	hasSplit := recipes[e.Recipe].Split != nil
	e, err := e.withRecipe()
	recipe := Experiment{Size: e.Size, Prep: e.Prep, Mirror: e.Mirror, Project: e.Project, Fit: e.Fit}
	if hasSplit {
		recipe.Split = e.Split
	}
	return strings.Join(Flags(recipe), " "), err
}
