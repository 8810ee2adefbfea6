package load

import (
	"fmt"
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

func TestAnImageBrighterThanWhiteIsNotClipped(t *testing.T) {
	g, _ := Decode([]byte("P2 2 1 65535 1 3000"), nil)
	g = Whiten(g, 255)
	wantEqual(t, []int{g.Sample(1), g.Max}, []int{3000, 4095})
}
