package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"example.com/runpipe/internal/atomicfile"
)

// Output lets a command replace its own earlier files, and nobody else's. Each file that it writes, of any format,
// gets a hidden record beside it, with the command's name and the file's digest.
type Output struct {
	Command string
	Inputs  []string // the paths that the command reads, which it never replaces
	Force   bool     // replace any other file
}

// ErrIsInput is wrapped by the error for an output that the command also reads.
var ErrIsInput = errors.New("is an input")

// Check refuses the paths that the command may not write. It is called before the work starts.
func (o Output) Check(paths ...string) error {
	for _, path := range WithLabels(paths) {
		target, err := os.Stat(path)
		if err != nil || !target.Mode().IsRegular() {
			continue // The write reports whatever is wrong with the path.
		}
		for _, input := range WithLabels(o.Inputs) {
			if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
				return fmt.Errorf("%s %w of this %s; choose another name with --to", path, ErrIsInput, o.Command)
			}
		}
		if !o.Force && target.Size() > 0 && !o.Owns(path) {
			return fmt.Errorf("%s exists, and is not known to be the unchanged output of an earlier %s; "+
				"choose another name with --to, or give --force if the file is not wanted", path, o.Command)
		}
	}
	return nil
}

// Owns reports whether the file at path is as the command left it.
func (o Output) Owns(path string) bool {
	r := readRecord(path)
	if r.Digest != "" && !r.Digest.Matches(path) {
		return false
	}
	if r.Command == "" {
		return earlierWriter(path, r) == o.Command
	}
	return r.Command == o.Command
}

// Write replaces the file at path with what fill writes. The settings, which may be nil, go in its record.
// A CSV or NumPy file has no place for metadata, so reading it gives those settings instead.
func (o Output) Write(path string, settings map[string]string, fill func(io.Writer) error) error {
	r := record{Command: o.Command, Settings: settings}
	if err := atomicfile.WriteDurably(path, atomicfile.Digesting(&r.Digest, fill)); err != nil {
		return err
	}
	return atomicfile.WriteDurably(recordPath(path), func(w io.Writer) error { return json.NewEncoder(w).Encode(r) })
}

// Keep makes the file at path hold data. It sets aside, with a warning, a file that is not the command's own.
func (o Output) Keep(path string, data []byte, warn func(string)) error {
	if !o.Owns(path) {
		if err := atomicfile.SetAside(path, warn); err != nil {
			return err
		}
	} else if atomicfile.DigestOf(data).Matches(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return o.Write(path, nil, atomicfile.Bytes(data))
}

// Remove removes a file and its record, if it is the command's own.
func (o Output) Remove(path string) error {
	if !o.Owns(path) {
		return nil
	}
	record := recordPath(path)
	return errors.Join(atomicfile.Remove(path), atomicfile.Remove(record))
}

// WithLabels adds the file of labels that goes with each NumPy file.
func WithLabels(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, path)
		if format, _ := FormatOf(path); format == Npy {
			all = append(all, LabelsPath(path))
		}
	}
	return all
}

// record is the hidden file beside an output. It describes that output only for as long as the digest matches.
type record struct {
	Digest   atomicfile.Digest `json:"digest"`
	Command  string            `json:"command"`
	Settings map[string]string `json:"settings,omitempty"`
}

func recordPath(path string) string {
	dir, name := filepath.Split(atomicfile.Target(path))
	return filepath.Join(dir, "."+name+".runpipe")
}

// readRecord returns an empty record if path has none that can be read.
func readRecord(path string) (r record) {
	data, _ := os.ReadFile(recordPath(path))
	_ = json.Unmarshal(data, &r)
	return r
}

func recordedSettings(path string) map[string]string {
	if r := readRecord(path); r.Digest.Matches(path) {
		return r.Settings
	}
	return nil
}
