package plan

import (
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/pipeline/internal/config"
)

// A default fit is too slow if it would take longer than this many seconds of one core,
// and this many times as long as the first default fit.
const slowSeconds, slowFactor = 120, 10

// dropSlowDefaultFits leaves out of the default fits any that the dataset is too large for, so that the plain command always
// gives a result. The first always stays. It looks only at the data's shape, so every host of a cluster decides alike.
func (d *Draft) dropSlowDefaultFits() error {
	if !d.FitsAreDefaults {
		return nil
	}
	first, _ := d.totalWork(0)
	for place := len(d.Fit) - 1; place > 0; place-- {
		work, err := d.totalWork(place)
		if err == nil && work > max(slowSeconds, slowFactor*first) {
			err = fmt.Errorf("it would take far longer than %s; to run it anyway, add --fit %[1]s --fit %s", d.Fit[0], d.Fit[place])
		}
		if err != nil {
			d.Log.Note(fmt.Sprintf("The default run leaves out %s on a dataset of this size: %v.", d.Fit[place], err))
			d.Fit = slices.Concat(d.Fit[:place], d.Fit[place+1:]) // a new list, since the old one may be shared
		}
	}
	return d.Grid.Set(config.Fit, d.Fit)
}

// dropDefaultFitsThatLearn is for a split that has no training images. The cosine, which needs none, takes their place.
func (d *Draft) dropDefaultFitsThatLearn() error {
	if !d.FitsAreDefaults {
		return nil
	}
	d.Fit = []string{"cosine"}
	return d.Grid.Set(config.Fit, d.Fit)
}

// adaptFitsToSplits calls [Draft.AdaptFitsToOneImageEach] if every split has a fold that needs it.
func (d *Draft) adaptFitsToSplits() error {
	for _, s := range d.Splits {
		if !slices.ContainsFunc(s.Outer, (*Fold).TrainsOnOneImageEach) {
			return nil
		}
	}
	return d.AdaptFitsToOneImageEach()
}

// TrainsOnOneImageEach reports whether f learns from only one picture of each person.
func (f *Fold) TrainsOnOneImageEach() bool {
	return !f.plan.Mirror && len(f.Train) > 0 && len(f.Train)-f.trainCopies <= f.TrainClassCount
}

// AdaptFitsToOneImageEach replaces the default fits that cannot learn from one picture of each person. Fits that the user named stay.
func (d *Draft) AdaptFitsToOneImageEach() error {
	if !d.FitsAreDefaults {
		return nil
	}
	d.Fit = slices.Clone(d.Fit) // it may be a recipe's own list
	for place, fit := range d.Fit {
		name, _, _ := strings.Cut(fit, ":")
		if other, ok := config.FitsForOneImageEach[name]; ok {
			d.Log.Note(fmt.Sprintf("There is one training image of each person, and %s cannot learn from that, so %s takes its place.",
				name, other))
			d.Fit[place] = other
		}
	}
	d.Fit = slices.Compact(d.Fit)
	return d.Grid.Set(config.Fit, d.Fit)
}

// totalWork estimates the seconds that the fit at a place on its axis takes on all the folds of the widest projection.
func (d *Draft) totalWork(place int) (most float64, err error) {
	folds := d.Folds()
	for _, in := range d.Inputs {
		for _, links := range in.links {
			cols := 0
			for _, l := range links {
				cols += in.columns(l, folds[0])
			}
			cost, err := folds[0].estimate(d.Grid.Fit(place), cols)
			if err != nil {
				return 0, err
			}
			most = max(most, cost.Work*float64(len(folds)))
		}
	}
	return most, nil
}
