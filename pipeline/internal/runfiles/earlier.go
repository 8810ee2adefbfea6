package runfiles

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/store"
)

// This file reads the folders of the releases that wrote no record.

// labelsFile, from the second release, has a line with a digest of each label in the dataset.
const labelsFile = ".runpipe-labels"

var figureLink = regexp.MustCompile(`">(` + Figures + `/[\w.-]+\.svg)<`)

// earlierFiles lists the files that a run without a record wrote.
// The user may have a file with an output's name, so the name is not enough.
func earlierFiles(folder string) (names []string) {
	read := func(name string) []byte {
		data, _ := os.ReadFile(filepath.Join(folder, name))
		return data
	}
	if read(labelsFile) != nil {
		names = append(names, labelsFile)
	} else if ReadStamp(read(Experiment)).Settings == "" {
		return nil
	}
	for _, name := range []string{Results, Selected, Slices} {
		if bytes.HasPrefix(read(name), []byte("size,split,")) {
			names = append(names, name)
		}
	}
	for _, name := range []string{Predictions, Pairs} {
		if filekind.OfFile(filepath.Join(folder, name)) == filekind.ArrowFile {
			names = append(names, name)
		}
	}
	if page := read(Report); bytes.Contains(page, []byte("runpipe run")) {
		names = append(names, Report)
		for _, link := range figureLink.FindAllSubmatch(page, -1) {
			names = append(names, string(link[1]))
		}
	}
	return names
}

// HadLabel reports whether the dataset of a run without a record had the label. That is known only of the second release's runs.
func (r *Record) HadLabel(label string) (had, known bool) {
	text, err := os.ReadFile(r.Path(labelsFile))
	return bytes.Contains(text, []byte(store.Sum([]byte(label)).String()+"\n")), err == nil
}
