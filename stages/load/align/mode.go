package align

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/stages"
)

// Mode is a way to place faces. Its values are those of the flag --align.
type Mode string

// The modes.
const (
	None Mode = ""     // the images are taken as they are
	Auto Mode = "auto" // by [Find]
	Eyes Mode = "eyes" // by the places of the eyes
	Box  Mode = "box"  // by a face detector's box
)

// ParseMode reads a mode. "none" is [None].
func ParseMode(text string) (Mode, error) {
	switch m := Mode(text); m {
	case None, Auto, Eyes, Box:
		return m, nil
	case "none":
		return None, nil
	}
	return None, fmt.Errorf("--align is %q; it must be auto, eyes, box or none", text)
}

// Columns returns the names of the columns that place a face in this mode, if any do.
func (m Mode) Columns() []string {
	switch m {
	case Eyes:
		return []string{"left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"}
	case Box:
		return []string{"x", "y", "width", "height"}
	}
	return nil
}

// Place returns the face in g, given the image's value in each of [Mode.Columns]. The mode must not be [None].
// The finder is the latest, unless the version is [FirstVersion].
func (m Mode) Place(g stages.Gray, values []string, version int) (Face, error) {
	if m == Auto {
		return find(g, version), nil
	}
	names := m.Columns()
	if len(values) != len(names) {
		return Face{}, fmt.Errorf("--align %s needs the columns %s", m, strings.Join(names, ", "))
	}
	var n [4]float64
	for i, text := range values {
		var ok bool
		if n[i], ok = parsePixels(text); !ok {
			return Face{}, fmt.Errorf("its %s is %q, and --align %s needs a number of pixels there", names[i], text, m)
		}
	}
	if m == Box && min(n[2], n[3]) <= 0 {
		return Face{}, fmt.Errorf("its box is %g wide and %g high, and --align box needs both to be above 0", n[2], n[3])
	}
	f := byEyes(n[0], n[1], n[2], n[3])
	if m == Box {
		f = byBox(n[0], n[1], n[2], n[3])
	}
	return f, f.within(g.Size)
}

// parsePixels reads a finite number. It takes a comma for the decimal point, as some countries'
// spreadsheets write it, unless three digits follow: 1,234 could be either of two numbers.
func parsePixels(text string) (pixels float64, ok bool) {
	text = strings.TrimSpace(text)
	if whole, fraction, found := strings.Cut(text, ","); found && len(fraction) != 3 {
		text = whole + "." + fraction
	}
	pixels, err := strconv.ParseFloat(text, 64)
	return pixels, err == nil && !math.IsNaN(pixels) && !math.IsInf(pixels, 0)
}

// Describe returns the faces' positions, confidences and counts as columns, with a value for each face.
func Describe(faces []Face) []stages.Column {
	columns := []stages.Column{{Name: "face_x"}, {Name: "face_y"}, {Name: "face_size"}, {Name: "face_tilt"}, {Name: "face_confidence"}}
	for i := range columns {
		columns[i].Type = cell.Real
	}
	counts := stages.Column{Name: "face_count", Type: cell.Integer}
	for _, f := range faces {
		x, y, side := f.box()
		for i, v := range []float64{x, y, side, f.tilt()} {
			columns[i].Values = append(columns[i].Values, strconv.FormatFloat(v, 'f', 1, 64))
		}
		columns[4].Values = append(columns[4].Values, strconv.FormatFloat(f.Confidence, 'f', 4, 64))
		counts.Values = append(counts.Values, strconv.Itoa(f.Count()))
	}
	return append(columns, counts)
}
