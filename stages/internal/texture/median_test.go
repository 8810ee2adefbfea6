package texture

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

func TestMedianIsTheMiddleOfItsSquare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []stages.Size{{Width: 1, Height: 1}, {Width: 2, Height: 5}, {Width: 13, Height: 9}} {
		g, got := stages.NewGray(size, 1000), linalg.New(size.Height, size.Width)
		for i := range got.Data {
			g.SetSample(i, random.IntN(1001))
		}
		for radius, beyond := range map[int]float64{1: 0, 2: 0.25, 3: 0} {
			Median(got, g, radius, beyond)
			for i, value := range got.Data {
				var square []int
				for y := i/size.Width - radius; y <= i/size.Width+radius; y++ {
					for x := i%size.Width - radius; x <= i%size.Width+radius; x++ {
						square = append(square, g.Sample(reflect(y, size.Height)*size.Width+reflect(x, size.Width)))
					}
				}
				slices.Sort(square)
				want, own := float64(square[len(square)/2]), float64(g.Sample(i))
				if math.Abs(want-own) <= 1000*beyond {
					want = own
				}
				if value != want/1000 {
					t.Fatalf("%s, radius %d: pixel %d is %v, want %v", size, radius, i, value, want/1000)
				}
			}
		}
	}
}
