package plan

import (
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// A default fit is too slow if it would take longer than this many seconds of one core,
// and this many times as long as the first default fit.
const slowSeconds, slowFactor = 120, 10

// dropSlowDefaultFits gives a shortlist to any default fit that the dataset is too large for, or else leaves it out, so that the plain
// command always gives a result. The first always stays.
// It looks only at the data's shape, so every host of a cluster decides alike.
func (d *Draft) dropSlowDefaultFits() error {
	if !d.FitsAreDefaults {
		return nil
	}
	for place := len(d.Fit) - 1; place > 0; place-- {
		full, reason := d.Fit[place], d.checkAffordable(d.Grid.Fit(place))
		if reason == nil {
			continue
		}
		d.Fit = slices.Clone(d.Fit) // it may be shared
		shortlisted, err := fit.Parse(full + defaultShortlist)
		if err == nil && d.checkAffordable(shortlisted[0]) == nil {
			d.Fit[place] += defaultShortlist
			d.Log.Note(fmt.Sprintf("The default run uses %s in place of %s on a dataset of this size: %v.", d.Fit[place], full, reason))
			continue
		}
		d.Log.Note(fmt.Sprintf("The default run leaves out %s on a dataset of this size: %v.", full, reason))
		d.Fit = slices.Delete(d.Fit, place, place+1)
	}
	return d.Grid.Set(config.Fit, d.Fit)
}

// defaultShortlist is added to a default fit that is too slow without it. Only the two-class rules take it.
const defaultShortlist = ":shortlist=8"

// checkAffordable says why a default fit is too slow, or is beyond the dataset.
func (d *Draft) checkAffordable(s stages.Spec) error {
	first, _ := d.totalWork(d.Grid.Fit(0))
	work, err := d.totalWork(s)
	if err == nil && work > max(slowSeconds, slowFactor*first) {
		return fmt.Errorf("%s would take far longer than %s; to run it anyway, add --fit %[2]s --fit %[1]s", s, d.Fit[0])
	}
	return err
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

// totalWork estimates the seconds that a fit takes on all the folds of the widest projection.
func (d *Draft) totalWork(s stages.Spec) (most float64, err error) {
	folds := d.Folds()
	for _, in := range d.Inputs {
		for _, links := range in.links {
			cols := 0
			for _, l := range links {
				cols += in.columns(l, folds[0])
			}
			cost, err := folds[0].estimate(s, cols)
			if err != nil {
				return 0, err
			}
			most = max(most, cost.Work*float64(len(folds)))
		}
	}
	return most, nil
}
