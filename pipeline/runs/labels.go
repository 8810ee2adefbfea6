package runs

import (
	"bytes"
	"os"
	"path/filepath"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/store"
)

// LabelsFile, in a run's folder, has a line with a digest of each label in the dataset. The predictions name only the people
// who were tested, yet the report's pictures are made from the others too.
const LabelsFile = ".runpipe-labels"

func labelLine(label string) []byte { return []byte(store.Sum([]byte(label)).String() + "\n") }

// WriteLabels writes a run's [LabelsFile].
func WriteLabels(folder string, labels []string) error {
	var text []byte
	for _, label := range labels {
		text = append(text, labelLine(label)...)
	}
	path := filepath.Join(folder, LabelsFile)
	if old, _ := os.ReadFile(path); bytes.Equal(old, text) {
		return nil
	}
	return atomicfile.Write(path, atomicfile.Bytes(text))
}

// HadLabel reports whether a run's dataset had the label. That is not known of a run without a [LabelsFile].
func HadLabel(folder, label string) (had, known bool) {
	text, err := os.ReadFile(filepath.Join(folder, LabelsFile))
	return bytes.Contains(text, labelLine(label)), err == nil
}
