package face

import (
	"math"
	"math/rand/v2"
	"testing"
)

func noise(width, height int) (p Plane[uint8]) {
	p.Resize(width, height)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range p.Pix {
		p.Pix[i] = uint8(random.Uint32())
	}
	return p
}

func TestHalvingAveragesSquares(t *testing.T) {
	src := noise(23, 7)
	var got Plane[uint8]
	got.halve(src)
	for i, v := range got.Pix {
		at := 2 * (i/11*23 + i%11)
		want := (int(src.Pix[at]) + int(src.Pix[at+1]) + int(src.Pix[at+23]) + int(src.Pix[at+24]) + 2) / 4
		if int(v) != want || len(got.Pix) != 33 {
			t.Fatalf("pixel %d of %d is %d, want %d", i, len(got.Pix), v, want)
		}
	}
}

func TestAMirrorImageHasMirroredFeatures(t *testing.T) {
	const cells, side = 5, 5*cellPixels + 2*margin
	picture, flipped := noise(side, side), noise(side, side)
	for i, v := range picture.Pix {
		flipped.Pix[i+side-1-2*(i%side)] = v
	}
	window := Pose{X: side / 2, Y: side / 2, A: cells * cellPixels}
	got := new(Cells).Window(&Pyramid[uint8]{Plane: flipped}, window, cells)
	want := new(Cells).Window(&Pyramid[uint8]{Plane: picture}, window, cells)
	for i := range want {
		if j := Mirrored(i, cells); got[j] != want[i] || want[i] == 0 {
			t.Fatalf("feature %d is %d, and in the mirror feature %d is %d", i, want[i], j, got[j])
		}
	}
}

// A cell's sums are packed in words, and rely on this bound not to run into each other.
func TestVotesFitTheirLanes(t *testing.T) {
	for i, votes := range tables().votes {
		var total, most uint64
		for ; votes > 0; votes >>= 8 {
			total, most = total+votes&0xff, max(most, votes&0xff)
		}
		if most > 63 || total >= 70 {
			t.Fatalf("gradient %d has votes of up to %d, and %d in all", i, most, total)
		}
	}
}

func TestChanceIsTheLogisticFunction(t *testing.T) {
	for x := -40.0; x <= 40; x++ {
		if got, want := Chance(x), 1/(1+math.Exp(-x)); math.Abs(got-want) > 1e-3*want {
			t.Errorf("Chance(%v) = %v, want %v", x, got, want)
		}
	}
}

func TestTheWeightsAreSmall(t *testing.T) {
	if len(weights) >= 200_000 {
		t.Errorf("the weights take %d bytes, and the docs promise under 200 KB", len(weights))
	}
}
