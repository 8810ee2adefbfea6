package runfiles

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
)

// Labels, in a run's folder, has a line with a digest of each label in the dataset. The predictions name only the people
// who were tested, yet the report's pictures are made from the others too.
const Labels = ".runpipe-labels"

func labelLine(label string) []byte { return []byte(store.Sum([]byte(label)).String() + "\n") }

// LabelsText returns the content of a run's [Labels].
func LabelsText(labels []string) []byte { return slices.Concat(slice.Map(labels, labelLine)...) }

// HadLabel reports whether a run's dataset had the label. That is not known of a run without a [Labels].
func HadLabel(folder, label string) (had, known bool) {
	text, err := os.ReadFile(filepath.Join(folder, Labels))
	return bytes.Contains(text, labelLine(label)), err == nil
}
