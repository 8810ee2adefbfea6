package twins

import (
	"context"
	"math"

	"example.com/runpipe/stages"
)

// A verdict says whether two images are copies.
type verdict struct {
	mismatch
	doubt float64 // their mismatch, as a share of the most that copies have
	clear bool    // whether it is so small that hardly any two shots would pass
	// weight is how far a copy counts as a sign that the dataset was augmented, from 0 to 1.
	weight float64
}

var noCopy = verdict{mismatch: unrelated, doubt: 1}

// try compares two rows.
func (j *judge) try(ctx context.Context, t trial) (verdict, error) {
	a, b := j.thumbnail(t.first), j.thumbnail(t.second)
	if !j.moved && !a.hasFineDetail() && !b.hasFineDetail() {
		return verdict{clear: true}, nil // the thumbnails have shown all that there is
	}
	resized, asFramed := a.size() != b.size(), noCopy
	if !j.moved {
		var err error
		asFramed, err = j.compare(ctx, t, comparison{warp: unmoved(t.flipped), resized: resized})
		if err != nil || asFramed.doubt < 1 {
			return asFramed, err
		}
	}
	// A pair that has moved by less than half a pixel is the business of the search for lookalikes.
	const mostUnexplained = 0.014
	w, unexplained := registerThumbnails(a, b, t.flipped)
	if unexplained > mostUnexplained || j.moved && w.motion() < 0.5/float64(min(a.size().Width, detailSide)) {
		return noCopy, nil
	}
	asMoved, err := j.compare(ctx, t, comparison{warp: w, resized: resized, moved: true})
	// Lookalikes may be one photograph that was aligned twice. The warp then explains most of their mismatch, as it cannot for two shots.
	if !j.moved && asMoved.typical > asFramed.typical/4 {
		return noCopy, err
	}
	return asMoved, err
}

// compare reads the rows of a trial, and judges their fine detail.
func (j *judge) compare(ctx context.Context, t trial, c comparison) (verdict, error) {
	second, err := j.read(ctx, t.second)
	if err != nil {
		return noCopy, err
	}
	brightening := math.Log(j.thumbnail(t.second).brightness() / j.thumbnail(t.first).brightness())
	if t.first < len(j.traces) {
		return c.ofTrace(j.traces[t.first].detail(j.view), second, brightening), nil
	}
	first, err := j.read(ctx, t.first)
	if err != nil {
		return noCopy, err
	}
	return c.ofImages(first, second, brightening), nil
}

func (j *judge) read(ctx context.Context, row int) (stages.Gray, error) {
	g, err := j.Read(ctx, row)
	if err != nil {
		return g, err
	}
	return viewsOf(g, j.Crop)[j.view], nil
}

// A comparison is what the thumbnails tell of two images.
type comparison struct {
	warp           warp // from the first to the second
	resized, moved bool
}

// ofImages judges two images as they are and, if that leaves doubt, with the darker one in the other's greys.
// Brightening is the logarithm of the ratio of their mean greys.
func (c comparison) ofImages(first, second stages.Gray, brightening float64) verdict {
	compare := func(first, second stages.Gray) verdict {
		detail := detailOf(first, second.Size, detailSide/2)
		m := mismatchOf(detail, second, c.warp, !c.moved && !c.resized)
		return c.verdict(m, c.limit(detail, m), detail)
	}
	plain := compare(first, second)
	sameTones, hopeless := 0.03, 0.05
	if c.moved { // a trim alone changes the mean grey, and the strength of the detail a little
		sameTones, hopeless, brightening = 0.08, 0.025, 0
	}
	if plain.clear || plain.typical > hopeless || max(math.Abs(brightening), math.Abs(math.Log(plain.gain))) < sameTones {
		return plain
	}
	// Only the image with the weaker tones can predict the other, which may have been clipped.
	if math.Abs(brightening) < sameTones {
		brightening = math.Log(plain.gain)
	}
	if brightening > 0 {
		first = retoned(first, second, c.warp)
	} else {
		second = retoned(second, first, c.warp.inverse())
	}
	if toned := compare(first, second); toned.doubt < plain.doubt {
		return toned
	}
	return plain
}

// ofTrace judges an image against a trace. That can be neither shrunk nor given other greys,
// so the limit allows for the detail that a smaller or a brighter copy has lost.
func (c comparison) ofTrace(detail lattice, second stages.Gray, brightening float64) verdict {
	m := mismatchOf(detail, second, c.warp, !c.moved && !c.resized)
	limit := 1.6 * c.limit(detail, m) // a sparse lattice is noisier
	if c.moved {
		limit += 0.2 * max(math.Abs(math.Log(m.gain))-0.1, 0)
	} else {
		limit += max(math.Abs(brightening)-0.05, 0) + 0.3*max(float64(detail.size.Width)/float64(second.Width)-1, 0)
	}
	return c.verdict(m, limit, detail)
}

// fineness is 1 for the detail of a large image, and less for one of fewer pixels, in which two shots differ less.
func fineness(detail lattice) float64 {
	return float64(max(detail.size.Width, detail.size.Height)) / detailSide
}

// limit returns the worst mismatch that copies have. It lies below what the likest shots of ORL, Yale B and CMU leave.
func (c comparison) limit(detail lattice, m mismatch) float64 {
	const jagged = 0.08 // what is left of an edge that was resized by dropping pixels
	f := fineness(detail)
	switch turned := math.Abs(c.warp[3]) > 0.02; {
	case c.moved && turned:
		return 0.05 * f
	case c.moved:
		return 0.03 * f
	case c.resized:
		return 0.025 + jagged
	}
	// An encoder's flaws are spread over the picture. A difference in one place is another expression.
	return min(max(0.055*f*f, 0.03), 0.001+0.005*f+3.5*m.typical)
}

func (c comparison) verdict(m mismatch, limit float64, detail lattice) verdict {
	v := verdict{mismatch: m, doubt: m.worst / limit, weight: 1}
	if !c.moved {
		v.clear = v.doubt < 0.5
		return v
	}
	v.clear = v.doubt < 0.6*fineness(detail)
	stretched := math.Abs(math.Abs(c.warp[0])-c.warp[4]) > 0.02
	if !v.clear {
		v.weight = 0.1
	} else if stretched && !c.resized {
		v.weight = 0.5 // as when a dataset's maker has cut one frame twice
	}
	return v
}
