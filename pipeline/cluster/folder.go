package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/slurm"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/schedule"
)

// The files in a submission's folder, besides the scripts and the logs.
const (
	experimentFile = config.FileName
	submissionFile = "submission.json" // written once all the jobs are queued
	reportedFile   = "reported"        // marks that a command has told the user how the jobs ended
	failuresPrefix = "failures-"       // of the files that hold [schedule.Failures]
)

// findHome names the folder of the experiment's submissions after the text that the jobs will read.
func (c *client) findHome() error {
	e := config.Experiment(c.e)
	e.Artifacts = e.ArtifactsDir()
	e = config.Absolute(e)
	if !utf8.ValidString(e.Artifacts) {
		return errors.New("--slurm records the path of the artifacts as UTF-8 text, and it is not; " +
			"choose another folder with --artifacts DIR")
	}
	if err := slurm.CheckDir(e.Artifacts); err != nil {
		return fmt.Errorf("%w; choose another folder with --artifacts DIR", err)
	}
	var text bytes.Buffer
	if err := e.WriteTOML(&text); err != nil {
		return err
	}
	c.dir = filepath.Join(config.JobsDir(e), store.Sum(text.Bytes()).String()[:12])
	// The jobs write no results, but must know not to list them if they lie inside the dataset.
	err := toml.NewEncoder(&text).Encode(map[string]string{"artifacts": e.Artifacts, "out": e.Out})
	c.toml = text.Bytes()
	return err
}

func (c *client) folder(number int) string { return filepath.Join(c.dir, strconv.Itoa(number)) }

// lastNumber returns the number of the newest submission, or 0 if there is none.
func (c *client) lastNumber() (last int) {
	entries, _ := os.ReadDir(c.dir) // there may be none yet
	for _, entry := range entries {
		n, _ := strconv.Atoi(entry.Name())
		last = max(last, n)
	}
	return last
}

// latest returns the newest submission, or nil if there is none or the user has been told how it ended.
func (c *client) latest() *Submission {
	s, dir := new(Submission), c.folder(c.lastNumber())
	data, _ := os.ReadFile(filepath.Join(dir, submissionFile))
	if _, err := os.Stat(filepath.Join(dir, reportedFile)); err == nil || json.Unmarshal(data, s) != nil || s.Dir != dir {
		return nil
	}
	return s
}

// markReported makes the next command start afresh, and so try again the cells that failed, as a local run would.
func (s *Submission) markReported() {
	_ = os.WriteFile(filepath.Join(s.Dir, reportedFile), nil, 0o600) // at worst, the user is told twice
}

// failures returns the steps that failed in s's shares. A nil submission has none.
func (s *Submission) failures() schedule.Failures {
	all := schedule.Failures{}
	if s == nil {
		return all
	}
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), failuresPrefix) {
			data, _ := os.ReadFile(filepath.Join(s.Dir, entry.Name()))
			_ = json.Unmarshal(data, &all) // if they cannot be read, their steps count as not yet run
		}
	}
	return all
}

func writeJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, atomicfile.Bytes(data))
}

func (c *client) writeFolder(s *Submission, failed schedule.Failures) error {
	if err := store.MakePrivate(filepath.Dir(c.dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	err := os.Mkdir(s.Dir, 0o700)
	for n := c.lastNumber() + 1; errors.Is(err, fs.ErrExist); n++ { // another command has just taken the number
		s.Dir = c.folder(n)
		err = os.Mkdir(s.Dir, 0o700)
	}
	if err != nil {
		return err
	}
	for _, stage := range s.Stages {
		if err := os.WriteFile(filepath.Join(s.Dir, stage.File()), []byte(stage.Script), 0o600); err != nil {
			return err
		}
	}
	if len(failed) > 0 {
		if err := writeJSON(filepath.Join(s.Dir, failuresPrefix+"earlier.json"), failed); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(s.Dir, experimentFile), c.toml, 0o600)
}
