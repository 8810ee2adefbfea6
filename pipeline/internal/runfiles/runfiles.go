// Package runfiles says where runs' folders are, which files in them are runpipe's, and whether their runs finished.
//
// All of that comes from two files. A run puts the mark [Unfinished] in its folder before it does anything that can fail.
// Once its other files are whole, it writes its [Record], which names them and the dataset's people, and takes the mark away:
//
//	Start, or Mark -> NewWriter -> Writer.Write, for each file -> Writer.Finish
//
// Neither file is hidden, so that both go with the rest when a folder's files are copied or archived.
package runfiles

import (
	"bytes"
	"fmt"
	"regexp"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
)

// The files that runpipe writes in a run's folder.
const (
	Experiment  = config.FileName
	Results     = "results.csv"
	Selected    = "selected.csv"
	Slices      = "slices.csv"
	Rates       = "rates.csv"
	Curves      = "curves.arrow"
	Suspects    = "suspects.csv"
	Predictions = "predictions.arrow"
	Pairs       = "pairs.arrow"
	Report      = "report.html"
	Figures     = "figures" // holds the files that the report links to
	RecordFile  = "run.record"
	Unfinished  = "run.unfinished" // lists the files that unfinished runs have begun to write
)

// Outputs lists the files that hold a run's findings. A run refuses a folder that holds one of them, and no earlier run.
var Outputs = []string{Report, Results, Selected, Slices, Suspects, Rates, Curves, Predictions, Pairs}

// StampExperiment starts a run's experiment.toml with three digests: of its settings, of its data, and of the rest of its text.
func StampExperiment(settings, data store.Key, body []byte) []byte {
	const header = "# `runpipe run` on this file repeats the run. The digests tell it from other experiments, and from an edited one.\n" +
		"# settings %s\n# data %s\n# text %s\n"
	return append(fmt.Appendf(nil, header, settings, data, store.Sum(body)), body...)
}

// Stamp is what [StampExperiment] put in a file. All of it is empty in a file that the user wrote.
type Stamp struct {
	Settings, Data string
	// HasText says that the file has the digest of its text, which those of the first release lack. Edited says that it no longer matches.
	HasText, Edited bool
}

var stampLines = regexp.MustCompile(`(?ms)^# settings (\w+)\r?\n# data (\w+)\r?\n(?:# text (\w+)\r?\n)?(.*)`)

// ReadStamp returns the stamp of an experiment file's text.
func ReadStamp(text []byte) Stamp {
	parts := stampLines.FindSubmatch(text)
	if parts == nil {
		return Stamp{}
	}
	s := Stamp{Settings: string(parts[1]), Data: string(parts[2]), HasText: parts[3] != nil}
	startsLater := bytes.Count(text[:len(text)-len(parts[0])], []byte("\n")) != 1 // the user has written something above it
	s.Edited = s.HasText && (startsLater || string(parts[3]) != store.Sum(parts[4]).String())
	return s
}
