package papers

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
)

// Claim is one statement of a paper beside what was measured. Claimed and Measured are short texts for a table.
type Claim struct {
	Paper    string  `json:"paper"`
	Claim    string  `json:"claim"`
	Claimed  string  `json:"claimed"`
	Measured string  `json:"measured"`
	Verdict  Verdict `json:"verdict"`
	Detail   string  `json:"detail,omitempty"`
	// Result is the cell behind Measured, where that is one accuracy.
	Result *pipeline.Result `json:"result,omitempty"`
}

// Verdict is how a claim fared.
type Verdict string

// An accuracy holds if ours rounds to the paper's. An ordering holds if all its comparisons do, and a tie is no win.
const (
	Holds       Verdict = "holds"
	InPart      Verdict = "in part"
	Fails       Verdict = "does not hold"
	NotMeasured Verdict = "not measured" // the method cannot run on this dataset
	OnlyORL     Verdict = "ORL only"     // an accuracy on ORL says nothing of other data
	NoClaim     Verdict = "no claim"     // the paper's results are not at hand
)

func (m *measurements) claims() []Claim {
	ofPaper := func(paper string, claims ...Claim) []Claim {
		for i := range claims {
			claims[i].Paper = paper
		}
		return claims
	}
	return slices.Concat(
		ofPaper("SVD+LDA",
			m.accuracy("singular values, 39 features", 63.5, 1, m.withFeatures(singularValues, 39)),
			m.accuracy("Cheng, 39 features", 66, 0, m.withFeatures(cheng, 39)),
			m.accuracy("Liang, 289 features", 92, 1, m.withFeatures(liang, 289)),
			m.accuracy("SVD+LDA, 10 features", 92, 1, m.withFeatures(svdLDA, 10)),
			m.accuracy("SVD+LDA, 34 features", 94.5, 1, m.withFeatures(svdLDA, 34)),
			m.bestAtEveryDimension(), m.identityFollowsVectors(), m.fisherfacesBelowLiang()),
		ofPaper("FLMC",
			m.accuracy("linear SVM at 6x7", 82.5, 1, m.cell(margins, smallestSize, linearSVM)),
			m.accuracy("FLMC at 6x7", 85, 1, m.cell(margins, smallestSize, paperFLMC)),
			m.marginRanking(), m.bestEta()),
		ofPaper("MSD", unclaimed("two-class rule, c=10", m.cell(msd, fullSize, "msd:c=10:multi=ovo"))),
	)
}

// accuracy judges a percentage that a paper gives to so many decimals.
func (m *measurements) accuracy(claim string, claimed float64, decimals int, r pipeline.Result) Claim {
	c := unclaimed(claim, r)
	c.Claimed = fmt.Sprintf("%.*f%%", decimals, claimed)
	switch {
	case r.Summary == nil:
	case !m.isORL:
		c.Verdict = OnlyORL
	case math.Abs(100*r.Accuracy-claimed) < math.Pow10(-decimals)/2:
		c.Verdict = Holds
	default:
		c.Verdict = Fails
		c.Detail = fmt.Sprintf("%d of %d right, against the paper's %.0f. The 95%% interval is %.1f to %.1f%%.",
			r.Correct, r.Tested, claimed/100*float64(r.Tested), 100*r.Low, 100*r.High)
	}
	return c
}

func unclaimed(claim string, r pipeline.Result) Claim {
	c := Claim{Claim: claim, Claimed: "-", Measured: percent(r), Verdict: NotMeasured}
	if r.Summary != nil {
		r.PValue, r.Verdict = nil, "" // they rank it in its own grid
		c.Result, c.Verdict = &r, NoClaim
	}
	return c
}

// tally counts the comparisons that a claim is made of.
type tally struct{ won, of int }

func (t *tally) add(won bool) {
	t.of++
	if won {
		t.won++
	}
}

func (t tally) claim(claim, unit, detail string) Claim {
	c := Claim{Claim: claim, Claimed: "yes", Measured: fmt.Sprintf("%d of %d %s", t.won, t.of, unit), Verdict: InPart, Detail: detail}
	switch {
	case t.of == 0:
		c.Measured, c.Verdict, c.Detail = "-", NotMeasured, ""
	case t.won == t.of:
		c.Verdict = Holds
	case t.won == 0:
		c.Verdict = Fails
	}
	return c
}

// bestAtEveryDimension sets SVD+LDA against each other method that has a result with as many features.
func (m *measurements) bestAtEveryDimension() Claim {
	var dims tally
	var lost []string
	for n := 1; n <= len(m.cells[svdLDA]); n++ {
		ours := m.withFeatures(svdLDA, n)
		if ours.Summary == nil {
			continue
		}
		best := true
		for _, rival := range sweeps[1:] {
			if theirs := m.withFeatures(rival.experiment, n); theirs.Summary != nil && theirs.Correct >= ours.Correct {
				best, lost = false, append(lost, fmt.Sprintf("%s at %d (%s against %s)", rival.name, n, percent(theirs), percent(ours)))
			}
		}
		dims.add(best)
	}
	detail := ""
	if len(lost) > 0 {
		detail = "As good or better: " + prose.Few(lost, 3) + "."
	}
	return dims.claim("SVD+LDA best at every dimension", "dims", detail)
}

// identityFollowsVectors holds if most rebuilt faces are taken for the owner of their singular vectors.
func (m *measurements) identityFollowsVectors() Claim {
	s := m.Swap
	c := Claim{Claim: "identity follows U and V, not S", Claimed: "yes", Measured: "-", Verdict: NotMeasured}
	if s.Faces == 0 {
		return c
	}
	c.Measured = fmt.Sprintf("%d vs %d", s.ByVectors, s.ByValues)
	c.Detail = fmt.Sprintf("Of %d test faces rebuilt with another person's singular values, the nearest training image "+
		"shows the owner of U and V for %d, and the owner of S for %d.", s.Faces, s.ByVectors, s.ByValues)
	switch {
	case 2*s.ByVectors > s.Faces:
		c.Verdict = Holds
	case s.ByVectors > s.ByValues:
		c.Verdict = InPart
	default:
		c.Verdict = Fails
	}
	return c
}

func (m *measurements) fisherfacesBelowLiang() Claim {
	fisher, rival := m.cell(fisherBySize, fullSize, plainLDA), m.withFeatures(liang, 289)
	c := unclaimed("Fisherfaces", fisher)
	c.Claimed = "below Liang"
	switch {
	case !allFinished(fisher, rival):
		c.Verdict = NotMeasured
	case fisher.Correct < rival.Correct:
		c.Verdict = Holds
	default:
		c.Verdict = Fails
	}
	return c
}

func (m *measurements) marginRanking() Claim {
	at := func(fit string) pipeline.Result { return m.cell(margins, fullSize, fit) }
	gaussian, flmc, linear, fisher := at(gaussianSVM), at(paperFLMC), at(linearSVM), m.cell(fisherBySize, fullSize, plainLDA)
	var pairs tally
	if allFinished(gaussian, flmc, linear, fisher) {
		pairs.add(gaussian.Correct > flmc.Correct)
		pairs.add(flmc.Correct > linear.Correct)
		pairs.add(flmc.Correct > fisher.Correct)
	}
	return pairs.claim("Gaussian SVM > FLMC > the rest", "pairs", fmt.Sprintf(
		"At %s: Gaussian SVM %s (%s at cost=100), FLMC %s, linear SVM %s, Fisherfaces %s.",
		fullSize, percent(gaussian), percent(at(dearGaussianSVM)), percent(flmc), percent(linear), percent(fisher)))
}

// bestEta counts the sizes at which no eta beats the paper's, and accuracy falls from there on.
func (m *measurements) bestEta() Claim {
	var sizes tally
	var ends []string
	etas := m.etas()
	for _, size := range m.sizes() {
		curve := slice.Map(etas, func(eta string) pipeline.Result { return m.cell(margins, size, etaPrefix+eta) })
		if allFinished(curve...) {
			peak := slices.IndexFunc(curve, func(r pipeline.Result) bool { return r.Fit == paperFLMC })
			sizes.add(peaksAt(curve, peak))
			ends = append(ends, fmt.Sprintf("%s to %s at %s", percent(curve[peak]), percent(curve[len(curve)-1]), size))
		}
	}
	return sizes.claim("best at eta=0.1, then worse", "sizes",
		fmt.Sprintf("From eta=0.1 to eta=%s: %s.", etas[len(etas)-1], strings.Join(ends, ", ")))
}

// peaksAt reports whether nothing is above curve[peak], and the curve never rises after it and ends lower.
func peaksAt(curve []pipeline.Result, peak int) bool {
	for i, r := range curve {
		if r.Correct > curve[max(peak, i-1)].Correct {
			return false
		}
	}
	return curve[len(curve)-1].Correct < curve[peak].Correct
}
