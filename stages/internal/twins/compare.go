package twins

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/runpipe/internal/linalg"
)

// Two thumbnails hold one picture if little is left of the brighter once the darker has been fitted to it.
// What is left is measured against the picture's own detail, so the limits hold at any contrast. They lie
// between what copies leave and what the likest distinct images of ORL, Yale B and 100,000 drawn faces do.
const (
	mostMisfit = 0.09
	// Resizing drops or repeats pixels, so images of two sizes may differ more, and the more so the fewer pixels they have.
	mostMisfitResized, mostMisfitShrunken = 0.12, 0.18
	// usualMisfit is about the least that two unrelated faces leave when they fill their images.
	usualMisfit = 0.7
)

// samePicture reports whether a and b are thumbnails of one picture, as they stand.
// The tolerance scales the limits, and comes from [toleranceFor].
func (c *comparer) samePicture(a, b *thumbnail, tolerance float64) bool {
	brightening := math.Log(b.brightness() / a.brightness())
	if brightening < 0 { // brightening clips at white, so only the darker image can predict the other
		a, b, brightening = b, a, -brightening
	}
	shortest := float64(min(a.size().Width, a.size().Height, b.size().Width, b.size().Height))
	resized, most, mostRough := a.size() != b.size(), mostMisfit, 0.2
	if resized {
		most, mostRough = min(max(4/shortest, mostMisfitResized), mostMisfitShrunken), 0.4
	}
	if roughMisfit(a, b) > mostRough+brightening/4 {
		return false
	}
	m := c.fit(a, b)
	// An encoder's flaws are spread over the picture. A difference in one place is a new face before the same background.
	if !resized && brightening < 0.02 && m.worst > 0.03+0.1*tolerance+8*m.typical {
		return false
	}
	// A cell averages many greys, and a bent tone curve changes each of them differently. So a brighter
	// copy leaves more, and the more so the more pixels a cell has.
	forBending := min(m.bend/3, brightening/4) * min(shortest/200, 1.5)
	return m.overall < tolerance*(most+forBending)
}

// toleranceFor returns 1 for most datasets. Where any two images are much alike, as when small faces stand before
// one background, it returns less, so that copies must still be far more alike than other images are.
func toleranceFor(thumbnails []*thumbnail) float64 {
	const least = 0.12
	c, random := new(comparer), rand.New(rand.NewPCG(0, 0))
	misfits := make([]float64, 32)
	for i := range misfits {
		a := random.IntN(len(thumbnails))
		b := (a + 1 + random.IntN(len(thumbnails)-1)) % len(thumbnails)
		misfits[i] = c.fit(thumbnails[a], thumbnails[b]).overall
	}
	slices.Sort(misfits)
	// The upper quartile is still of unrelated images when half the pairs are copies.
	ratio := min(misfits[len(misfits)*3/4]/usualMisfit, 1)
	return max(ratio*ratio, least)
}

var allOnes = bytes.Repeat([]byte{1}, cells)

// brightness returns the mean grey, where white is 1.
func (t *thumbnail) brightness() float64 {
	return t.grey(float64(linalg.DotBytes(t[:cells], allOnes)) / cells)
}

// roughMisfit estimates the overall [misfit] at a tenth of the cost, with a tone curve of 16 steps and no weights.
func roughMisfit(a, b *thumbnail) float64 {
	var steps [16]struct{ count, sum, squares int32 }
	nearWhite := int32(min(255, (0.9-b.grey(0))/(b.grey(1)-b.grey(0))))
	for i, v := range a[:cells] {
		if int32(b[i]) <= nearWhite {
			step, change := &steps[v/16], int32(b[i])-int32(v)
			step.count++
			step.sum += change
			step.squares += change * change
		}
	}
	var left, counted float64
	for _, step := range steps {
		if step.count > 0 {
			left += float64(step.squares) - float64(step.sum)*float64(step.sum)/float64(step.count)
			counted += float64(step.count)
		}
	}
	const n = cells - 2*side
	detail := (squaredDistance(b[:n], b[1:]) + squaredDistance(b[:n], b[side:])) / n
	return math.Sqrt(left / (counted + 1) / detail)
}

func squaredDistance(a, b []byte) float64 {
	b = b[:len(a)]
	return float64(linalg.DotBytes(a, a) + linalg.DotBytes(b, b) - 2*linalg.DotBytes(a, b))
}

// misfit is what a fit leaves in the cells, in units of the picture's detail.
type misfit struct {
	overall float64 // the root mean square
	typical float64 // the mean magnitude
	worst   float64
	bend    float64 // the root mean square of what the tone curve explains and a straight line does not
}

// knots are the values at which the tone curve may bend. They crowd towards black, where a gamma curve bends most.
var knots = [...]float64{8, 25, 64, 128, 192}

// The terms of the fit, in the order in which they are taken out.
const (
	offsetTerm = iota
	gainTerm
	blurAcrossTerm
	blurDownTerm
	shiftAcrossTerm
	shiftDownTerm
	firstKnotTerm
	termCount = firstKnotTerm + len(knots)
)

// A comparer is one worker's space for fits. Its planes hold a value for each cell, times the cell's weight.
type comparer struct {
	left  [cells]float64 // what the terms have not yet explained
	terms [termCount][cells]float64
}

// fit explains b by a, in weighted least squares:
//
//	b = tone(a) + p a_xx + q a_yy + r b_x + s b_y
//
// The tone curve is piecewise linear. The second derivatives stand for the blur or sharpening of a filter, and the
// first for the fraction of a pixel by which resizing can move a picture, so they are left out if the sizes agree.
func (c *comparer) fit(a, b *thumbnail) misfit {
	scale := c.weigh(a, b)
	for term := range firstKnotTerm {
		if a.size() != b.size() || term != shiftAcrossTerm && term != shiftDownTerm {
			c.takeOut(term)
		}
	}
	straight := linalg.Dot(c.left[:], c.left[:])
	for term := firstKnotTerm; term < termCount; term++ {
		c.takeOut(term)
	}
	bent := linalg.Dot(c.left[:], c.left[:])
	m := misfit{overall: math.Sqrt(bent/cells) / scale, bend: math.Sqrt(max(straight-bent, 0)/cells) / scale}
	for _, v := range c.left {
		v = math.Abs(v) / scale
		m.typical += v / cells
		m.worst = max(m.worst, v)
	}
	return m
}

// weigh fills in the planes, and returns the root mean square of b's weighted detail. A cell counts for less
// at an edge, where filters and encoders err most, and near white, where some of its pixels may have been clipped.
func (c *comparer) weigh(a, b *thumbnail) (scale float64) {
	var slopes [cells]derivatives
	var meanDetail float64
	for i := range slopes {
		slopes[i] = b.derivativesAt(i)
		meanDetail += slopes[i].detail() / cells
	}
	greyStep := b.grey(1) - b.grey(0)
	for i, ofB := range slopes {
		detail, value, ofA := ofB.detail(), float64(a[i]), a.derivativesAt(i)
		headroom := (0.96 - b.grey(float64(b[i]))) / (0.2 + 2*greyStep*math.Sqrt(detail))
		w := min(max(headroom, 0.1), 1) / math.Sqrt(detail+0.3*meanDetail)
		scale += w * w * detail / cells

		c.left[i] = w * float64(b[i])
		c.terms[offsetTerm][i], c.terms[gainTerm][i] = w, w*value
		c.terms[blurAcrossTerm][i], c.terms[blurDownTerm][i] = w*ofA.xx, w*ofA.yy
		c.terms[shiftAcrossTerm][i], c.terms[shiftDownTerm][i] = w*ofB.x, w*ofB.y
		for k, knot := range knots {
			c.terms[firstKnotTerm+k][i] = w * max(value-knot, 0)
		}
	}
	return math.Sqrt(scale)
}

// takeOut is one step of Gram-Schmidt. It removes a term's direction from what is left, and from the later terms.
func (c *comparer) takeOut(term int) {
	direction := c.terms[term][:]
	length := linalg.Dot(direction, direction)
	if length < 1e-9 { // the earlier terms already span it
		return
	}
	remove := func(from []float64) { linalg.Axpy(-linalg.Dot(direction, from)/length, direction, from) }
	remove(c.left[:])
	for later := term + 1; later < termCount; later++ {
		remove(c.terms[later][:])
	}
}

// derivatives is a cell's first and second differences, across and down.
type derivatives struct{ x, y, xx, yy float64 }

func (d derivatives) detail() float64 { return d.x*d.x + d.y*d.y + d.xx*d.xx + d.yy*d.yy }

func (t *thumbnail) derivativesAt(i int) derivatives {
	x, y, here := i%side, i/side, float64(t[i])
	left, right := float64(t[y*side+max(x-1, 0)]), float64(t[y*side+min(x+1, side-1)])
	above, below := float64(t[max(y-1, 0)*side+x]), float64(t[min(y+1, side-1)*side+x])
	return derivatives{(right - left) / 2, (below - above) / 2, left + right - 2*here, above + below - 2*here}
}
