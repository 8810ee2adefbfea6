package forget

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// Further files that runpipe may leave with a run.
const (
	swappedFacesFile = "svd-swap.svg" // beside the runs of `reproduce`
	unfinishedFiles  = ".runpipe-*.tmp"
)

// filesOfRun lists the files that runpipe wrote in a run's folder, which may hold the user's own too. The two
// that show the folder to be a run of those people come last, so that a removal which is cut short can be repeated.
func filesOfRun(folder string) []string {
	page, _ := os.ReadFile(filepath.Join(folder, runfiles.Report))
	files := slices.DeleteFunc(filesIn(filepath.Join(folder, runfiles.Figures), "*.svg"), func(figure string) bool {
		return !bytes.Contains(page, []byte(runfiles.Figures+"/"+filepath.Base(figure)))
	})
	files = append(files, filesIn(folder, slices.Concat(runfiles.Outputs, []string{unfinishedFiles, runfiles.RecordFile, runfiles.Unfinished, ".runpipe-labels"})...)...)
	experiment := filepath.Join(folder, runfiles.Experiment)
	text, _ := os.ReadFile(experiment)
	if stamp := runfiles.ReadStamp(text); stamp.Settings != "" && !stamp.Edited {
		files = append(files, experiment)
	}
	return files
}

// inRun returns what must go of a run: all of it, some files that are in doubt, or nothing.
func (p people) inRun(ctx context.Context, folder string, files []string) ([]Trace, error) {
	listed := false
	for _, label := range p.labels {
		var had bool
		if had, listed = runfiles.Read(folder).HadLabel(label); had {
			return []Trace{{folder, "its dataset had them", files}}, nil
		}
	}
	tested := map[string]bool{}
	var doubtful []string
	for _, file := range files {
		var named bool
		var err error
		switch name := filepath.Base(file); {
		case strings.HasSuffix(name, ".arrow"):
			if named, err = p.inTable(ctx, file, tested); err != nil && ctx.Err() == nil {
				return []Trace{{folder, "its " + name + " cannot be read, and so may name them", files}}, nil
			}
		case strings.HasSuffix(name, ".tmp"):
			doubtful = append(doubtful, file)
		default:
			named, err = p.inText(file)
		}
		if err != nil {
			return nil, err
		}
		if named {
			return []Trace{{folder, "its " + filepath.Base(file) + " names them", files}}, nil
		}
	}
	// A report's pictures may be of people whom its run did not test, and only earlier releases do not list those.
	if report := filesIn(folder, runfiles.Report); !listed && len(report) > 0 && peopleIn(report[0]) != len(tested) {
		doubtful = append(doubtful, report...)
	}
	return slice.Map(doubtful, func(file string) Trace {
		return Trace{file, "it cannot be told whether it shows them; the rest of its run does not", []string{file}}
	}), nil
}

var peopleCount = regexp.MustCompile(`images? of ([\d,]+) people`)

// peopleIn returns how many people a report says that its dataset had, or -1.
func peopleIn(report string) int {
	page, _ := os.ReadFile(report)
	match := peopleCount.FindSubmatch(page)
	if match == nil {
		return -1
	}
	count, _ := strconv.Atoi(strings.ReplaceAll(string(match[1]), ",", ""))
	return count
}
