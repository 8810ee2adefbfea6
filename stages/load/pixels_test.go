package load

import (
	"testing"

	"pgregory.net/rapid"

	"example.com/runpipe/stages"
)

// The definition: blow both images up to a common grid, and average each new pixel's cells.
func TestResizeIsTheAreaAverage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 12)
		from := stages.Size{Width: side.Draw(t, "w"), Height: side.Draw(t, "h")}
		to := stages.Size{Width: side.Draw(t, "new w"), Height: side.Draw(t, "new h")}
		g := stages.NewGray(from, rapid.SampledFrom([]int{1, 100, 255, 256, 65535}).Draw(t, "max"))
		for i := range g.Pixels() {
			g.SetSample(i, rapid.IntRange(0, g.Max).Draw(t, "sample"))
		}
		sums := make([]int, to.Pixels())
		for y := range from.Height * to.Height {
			for x := range from.Width * to.Width {
				sums[y/from.Height*to.Width+x/from.Width] += g.Sample(y/to.Height*from.Width + x/to.Width)
			}
		}
		got := Resize(g, to)
		for i, sum := range sums {
			if want := (2*sum + from.Pixels()) / (2 * from.Pixels()); got.Size != to || got.Sample(i)*g.Max != want*got.Max {
				t.Fatalf("pixel %d is %d/%d, want %d/%d", i, got.Sample(i), got.Max, want, g.Max)
			}
		}
	})
}

func TestDepth(t *testing.T) {
	for file, want := range map[string]int{
		"P2 2 1 65535 257 514": 255, "P2 2 1 65535 257 515": 65535, "P1 2 1 0 1": 255, "P2 2 1 100 1 2": 100,
	} {
		g, _ := Decode([]byte(file), nil)
		wantEqual(t, Resize(g, stages.Size{}).Max, want)
	}
}

func TestCrop(t *testing.T) {
	crop, err := ParseCrop("2x1+1+1")
	must(t, err)
	for file, want := range map[string]string{"P5 3 2 255 abcdef": "ef", "P5 3 2 65535 aAbBcCdDeEfF": "EeFf"} {
		g, info := Decode([]byte(file), crop)
		_, whole := Decode([]byte(file), nil)
		wantEqual(t, string(g.Pix), want)
		wantEqual(t, info, Info{Format: "PGM", Original: whole.Native, Native: crop.Size, Digest: whole.Digest, Brightest: whole.Brightest})
	}
}

func TestDigestKnowsShape(t *testing.T) {
	_, wide := Decode([]byte("P5 2 1 255 ab"), nil)
	_, tall := Decode([]byte("P5 1 2 255 ab"), nil)
	if wide.Digest == tall.Digest {
		t.Error("a row and a column have one digest")
	}
}

func TestParse(t *testing.T) {
	size, err := ParseSize("46x56")
	must(t, err)
	wantEqual(t, size, stages.Size{Width: 46, Height: 56})
	for _, text := range []string{"", "46", "0x5", "-1x5", "4x5x6", "4.5x6", "20000x20000", "99999999999999999999x1"} {
		if _, err := ParseSize(text); err == nil {
			t.Errorf("size %q was accepted", text)
		}
	}
	for _, text := range []string{"4x5", "4x5+1", "4x5+-1+0", "native+0+0", "4x5+1+2+3"} {
		if _, err := ParseCrop(text); err == nil {
			t.Errorf("crop %q was accepted", text)
		}
	}
}

func BenchmarkResize(b *testing.B) {
	g := stages.NewGray(stages.Size{Width: 168, Height: 192}, 255)
	for _, size := range []stages.Size{{Width: 84, Height: 96}, {Width: 30, Height: 30}} {
		b.Run(size.String(), func(b *testing.B) {
			for b.Loop() {
				Resize(g, size)
			}
		})
	}
}
