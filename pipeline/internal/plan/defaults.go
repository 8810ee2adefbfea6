package plan

import (
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/pipeline/internal/config"
)

// A default fit is too slow if it would take longer than this many seconds of one core, and this many times as long as the first default fit.
const slowSeconds, slowFactor = 120, 10

// dropSlowDefaultFits leaves out of the default fits any that the dataset is too large for, so that the plain command always
// gives a result. The first always stays. It looks only at the data's shape, so every host of a cluster decides alike.
func (p *Plan) dropSlowDefaultFits() error {
	if !p.FitsAreDefaults {
		return nil
	}
	first, _ := p.totalWork(0)
	for place := len(p.Fit) - 1; place > 0; place-- {
		work, err := p.totalWork(place)
		if err == nil && work > max(slowSeconds, slowFactor*first) {
			err = fmt.Errorf("it would take far longer than %s; to run it anyway, add --fit %[1]s --fit %s", p.Fit[0], p.Fit[place])
		}
		if err != nil {
			p.Log.Note(fmt.Sprintf("The default run leaves out %s on a dataset of this size: %v.", p.Fit[place], err))
			p.Fit = slices.Delete(p.Fit, place, place+1)
		}
	}
	return p.setFits()
}

func (p *Plan) setFits() error {
	err := p.Grid.Set(config.Fit, p.Fit)
	p.fits = nameFits(p.Grid)
	p.ForgetCosts()
	return err
}

// adaptFitsToSplits calls [Plan.AdaptFitsToOneImageEach] if every split has a fold that needs it.
func (p *Plan) adaptFitsToSplits() error {
	for _, s := range p.Splits {
		if !slices.ContainsFunc(s.Outer, (*Fold).TrainsOnOneImageEach) {
			return nil
		}
	}
	return p.AdaptFitsToOneImageEach()
}

// TrainsOnOneImageEach reports whether f learns from only one picture of each person.
func (f *Fold) TrainsOnOneImageEach() bool {
	return !f.plan.Mirror && len(f.Train)-f.trainCopies <= f.TrainClassCount
}

// AdaptFitsToOneImageEach replaces the default fits that cannot learn from one picture of each person. Fits that the user named stay.
func (p *Plan) AdaptFitsToOneImageEach() error {
	if !p.FitsAreDefaults {
		return nil
	}
	p.Fit = slices.Clone(p.Fit) // it may be a recipe's own list
	for place, fit := range p.Fit {
		name, _, _ := strings.Cut(fit, ":")
		if other, ok := config.FitsForOneImageEach[name]; ok {
			p.Log.Note(fmt.Sprintf("There is one training image of each person, and %s cannot learn from that, so %s takes its place.", name, other))
			p.Fit[place] = other
		}
	}
	p.Fit = slices.Compact(p.Fit)
	return p.setFits()
}

// totalWork estimates the seconds that the fit at a place on its axis takes on all the folds of the widest projection.
func (p *Plan) totalWork(place int) (most float64, err error) {
	folds := p.Folds()
	for _, in := range p.Inputs {
		for _, links := range in.links {
			cols := 0
			for _, l := range links {
				cols += in.columns(l, folds[0])
			}
			cost, err := folds[0].estimate(p.Grid.Fit(place), cols)
			if err != nil {
				return 0, err
			}
			most = max(most, cost.Work*float64(len(folds)))
		}
	}
	return most, nil
}
