package chart

import (
	"bytes"
	"encoding/xml"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"
)

// drawing is what a test reads back from a figure. y runs upwards for paths and, negated, for text.
type drawing struct {
	Title string `xml:"title"`
	Texts []struct {
		X    float64 `xml:"x,attr"`
		Y    float64 `xml:"y,attr"`
		Text string  `xml:",chardata"`
	} `xml:"g>text"`
	Paths []struct {
		D       string `xml:"d,attr"`
		Stroke  string `xml:"stroke,attr"`
		Opacity string `xml:"stroke-opacity,attr"`
	} `xml:"g>path"`
}

func parse(t rapid.TB, svg []byte) (d drawing) {
	t.Helper()
	if err := xml.Unmarshal(svg, &d); err != nil {
		t.Fatalf("%v in\n%s", err, svg)
	}
	return d
}

func TestTicks(t *testing.T) {
	for want, r := range map[string]ruler{
		"1 2 3":                       Axis{}.fit([]float64{1, 2, 3}),
		"0 0.2 0.4 0.6":               Axis{}.fit([]float64{0, 0.7}),
		"90% 92% 94% 96% 98% 100%":    Axis{Percent: true}.fit([]float64{0.9, 1}),
		"95% 96% 97% 98% 99% 100%":    Axis{Percent: true}.fit([]float64{1}),
		"0.01 0.1 1 10":               Axis{Scale: Log}.fit([]float64{0, 0.01, 10}),
		"1 2 5 10 20":                 Axis{Scale: Log}.fit([]float64{1, 40}),
		"0.1% 1% 5% 20% 50%":          Axis{Scale: Probit, Percent: true, Min: 0.001, Max: 0.5}.fit(),
		"ovo ovr":                     Axis{Names: []string{"ovo", "ovr"}}.fit(),
		"a-long-name-1 a-long-name-4": Axis{Names: []string{"a-long-name-1", "a-long-name-2", "a-long-name-3", "a-long-name-4"}}.fit(),
	} {
		length := vg.Length(300)
		if len(r.Names) > 2 {
			length = 130
		}
		var labels []string
		for _, tick := range r.ticks(length, textWidth) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got ticks %s, want %s", got, want)
		}
	}
}

func TestProbitIsTheNormalQuantile(t *testing.T) {
	if got := Probit.position(0.025); math.Abs(got+1.959963985) > 1e-8 {
		t.Errorf("got %v", got)
	}
}

// A curve from corner to corner of the data must end where the grid's lines for those values cross.
func TestCurveLiesOnTheGridAndAboveTheLegend(t *testing.T) {
	d := parse(t, Lines{
		X:      Axis{Scale: Log},
		Series: []Series{{Name: "only", X: []float64{1, 1000}, Y: []float64{0, 3}}},
	}.SVG())
	var grid, curves []string
	for _, p := range d.Paths {
		if p.Opacity != "" {
			grid = append(grid, p.D)
		} else if p.Stroke == "#0072B2" {
			curves = append(curves, p.D)
		}
	}
	if len(grid) != 8 || len(curves) != 2 {
		t.Fatalf("got %d grid lines and %d strokes, want 8 and 2", len(grid), len(curves))
	}
	start := func(path string, coordinate int) string {
		return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("ML,", r) })[coordinate]
	}
	if want := "M" + start(grid[0], 0) + "," + start(grid[4], 1) + "L" + start(grid[3], 0) + "," + start(grid[7], 1); curves[0] != want {
		t.Errorf("the curve is %s, want %s", curves[0], want)
	}
	legend := d.Texts[len(d.Texts)-1]
	for _, tick := range d.Texts[:len(d.Texts)-1] {
		if legend.Text != "only" || -legend.Y+float64(fontSize) > -tick.Y {
			t.Errorf("the legend %+v is not below the label %+v", legend, tick)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const name, want = "</text><b>&\"\x00\xff\u202e\n", "</text><b>&\"\ufffd\ufffd\ufffd "
	for _, svg := range [][]byte{
		Lines{Title: name, Series: []Series{{Name: name}}}.SVG(),
		Dots{Title: name, Rows: []Dot{{Name: name}}}.SVG(),
	} {
		d := parse(t, svg)
		if got := d.Texts[len(d.Texts)-1].Text; got != want || d.Title != want {
			t.Errorf("got label %q and title %q, want %q", got, d.Title, want)
		}
	}
}

func TestShortenKeepsBothEnds(t *testing.T) {
	got := shorten("start"+strings.Repeat("人", 500)+"end", 100)
	if !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || textWidth(got) > 100 {
		t.Errorf("got %q, %v wide", got, textWidth(got))
	}
}

func TestAnyDataGivesAWellFormedFigure(t *testing.T) {
	odd := []float64{0, 1, -1, 1e-320, math.MaxFloat64, math.NaN(), math.Inf(1), math.Inf(-1)}
	value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 1), rapid.SampledFrom(odd))
	axis := rapid.Custom(func(t *rapid.T) Axis {
		return Axis{
			Label: rapid.String().Draw(t, "label"), Scale: Scale(rapid.IntRange(0, 2).Draw(t, "scale")),
			Percent: rapid.Bool().Draw(t, "percent"), Min: value.Draw(t, "min"), Max: value.Draw(t, "max"),
			Names: rapid.SliceOfN(rapid.String(), 0, 2).Draw(t, "names"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		column := rapid.SliceOfN(value, 3, 3)
		s := Series{X: column.Draw(t, "x"), Y: column.Draw(t, "y"), Low: column.Draw(t, "low"), High: column.Draw(t, "high")}
		for _, svg := range [][]byte{
			Lines{X: axis.Draw(t, "x axis"), Y: axis.Draw(t, "y axis"), Series: []Series{s, {}}, Marks: true}.SVG(),
			Dots{X: axis.Draw(t, "axis"), Rows: []Dot{{Value: s.Y[0], Low: s.Low[0], High: s.High[0]}}}.SVG(),
		} {
			parse(t, svg)
			if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
				t.Fatalf("a coordinate is not finite in\n%s", svg)
			}
		}
	})
}

func TestALabelAtTheLeftEdgeIsWhole(t *testing.T) {
	for low := 0.4; low < 0.6; low += 0.001 {
		for _, label := range parse(t, Dots{X: Axis{Percent: true}, Rows: []Dot{{"a", 0.7, low, 0.797}}}.SVG()).Texts {
			if label.X < -float64(margin) {
				t.Fatalf("from %g, the label %+v is cut off", low, label)
			}
		}
	}
}

func TestDETSpansTheRatesThatWereMet(t *testing.T) {
	good := Series{X: []float64{0, 1e-7, 0.01, 1}, Y: []float64{1, 0.3, 0.002, 0}}
	if f := DET([]Series{good}); f.X.Min != 1e-7 || f.Y.Min != 0.002 || f.X.Max != 0.5 {
		t.Errorf("a good curve has the axes %+v and %+v", f.X, f.Y)
	}
	poor := Series{X: []float64{0, 0.4, 1}, Y: []float64{1, 0.4, 0}}
	if f := DET([]Series{poor}); f.X.Min != 0.05 || f.X.Max != 0.95 || f.Y.Max != 0.95 {
		t.Errorf("a poor curve has the axes %+v and %+v", f.X, f.Y)
	}
}
