package load

import (
	"fmt"
	"strings"
	"testing"

	"example.com/runpipe/stages"
)

func TestWhiteFollowsTheDatasetsDepth(t *testing.T) {
	for largest, white := range map[int]int{200: 255, 256: 1023, 1023: 1023, 2000: 4095, 4096: 16383, 16384: 65535, 257 * 3: 65535} {
		dir := files{
			"a/dark": "P2 2 1 65535 0 100", "a/bright": fmt.Sprint("P2 2 1 65535 0 ", largest), "b/shallow": "P2 2 1 255 0 51",
		}.write(t)
		d, images, err := Load(t.Context(), dir, Options{}, stages.Size{})
		must(t, err)
		var got []float64
		for _, g := range images.(stages.ImageList) {
			values := make([]float64, 2)
			g.Values(values)
			got = append(got, values[1])
		}
		wantEqual(t, got, []float64{float64(largest) / float64(white), 100 / float64(white), 0.2})
		wantEqual(t, d.White, white%65535)
	}
}

func TestHotPixelsDoNotHideTheDepth(t *testing.T) {
	for _, c := range []struct {
		name, start  string // the first three of a hundred samples
		first, white int
	}{
		{"one hot pixel", "65535 4000 9", 4000, 4095},
		{"one that is below the top", "40000 4000 9", 4095, 4095},
		{"one that is only a little too bright", "4200 4000 9", 4095, 4095},
		{"too many to be hot", "65535 65535 4000", 65535, 65535},
		{"a highlight", "65535 30000 4000", 65535, 65535},
		{"eight bits, stretched", "65535 257 514", 255, 255},
	} {
		dir := files{
			"a/1": "P2 10 10 65535 " + c.start + strings.Repeat(" 0", 97),
			"b/1": "P2 10 10 65535 1000" + strings.Repeat(" 0", 99),
		}.write(t)
		_, images, err := Load(t.Context(), dir, Options{MinPerClass: 1}, stages.Size{})
		must(t, err)
		if g := images.(stages.ImageList)[0]; g.Sample(0) != c.first || g.Max != c.white {
			t.Errorf("%s: the first sample is %d of %d, want %d of %d", c.name, g.Sample(0), g.Max, c.first, c.white)
		}
	}
}

func TestASmallBrightPatchIsNotHot(t *testing.T) {
	g := stages.NewGray(stages.Size{Width: 30, Height: 30}, 65535)
	for i := range g.Pixels() {
		g.SetSample(i, 900)
	}
	for _, at := range []int{0, 40, 41, 70} {
		g.SetSample(at, 20000+at)
	}
	wantEqual(t, Brightest(g), 900)
	g.SetSample(71, 20000)
	wantEqual(t, Brightest(g), 20070)
}
