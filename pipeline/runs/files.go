package runs

import (
	"bytes"
	"fmt"
	"regexp"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
)

// The files that runpipe writes in a run's folder.
const (
	ExperimentFile  = config.FileName
	ResultsFile     = "results.csv"
	SelectedFile    = "selected.csv"
	SlicesFile      = "slices.csv"
	PredictionsFile = "predictions.arrow"
	PairsFile       = "pairs.arrow"
	ReportFile      = "report.html"
	FiguresFolder   = "figures" // holds the files that the report links to
)

// Outputs lists the files that hold a run's findings. A run refuses a folder in which someone
// else has a file of one of these names, and `cache forget` searches and removes them.
var Outputs = []string{ReportFile, ResultsFile, SelectedFile, SlicesFile, PredictionsFile, PairsFile}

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
	at := stampLines.FindSubmatchIndex(text)
	if at == nil {
		return Stamp{}
	}
	part := func(n int) []byte { return text[at[2*n]:at[2*n+1]] }
	s := Stamp{Settings: string(part(1)), Data: string(part(2)), HasText: at[6] >= 0}
	startsLater := bytes.Count(text[:at[0]], []byte("\n")) != 1 // the user has written something above it
	s.Edited = s.HasText && (startsLater || string(part(3)) != store.Sum(part(4)).String())
	return s
}
