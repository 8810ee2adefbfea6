package runfiles

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
)

const recordFormat = 1

// begunPrefix starts each line of the mark [Unfinished].
const begunPrefix = "began to write "

// header is the first line of a [RecordFile], as JSON. The people follow it, and only `cache forget` reads so far.
type header struct {
	Format int                          `json:"format"`
	Files  map[string]atomicfile.Digest `json:"files"` // by their paths in the folder, with slashes
	People atomicfile.Digest            `json:"people"`
}

func encodeRecord(files map[string]atomicfile.Digest, people []store.Person) ([]byte, error) {
	body := store.AppendPeople(nil, people)
	line, err := json.Marshal(header{recordFormat, files, atomicfile.DigestOf(body)})
	return slices.Concat(line, []byte("\n"), body), err
}

// Record is what a folder says of the last run that finished in it, and of any that has started there since.
type Record struct {
	Folder string
	// Unfinished says that a run has started since. Begun lists the files that it may have replaced.
	Unfinished bool
	Begun      []string

	header  header // It is empty if no run has finished here, or only one of a release that wrote no record.
	damaged bool
	earlier []string // the files of such a release's run
}

// Read returns a folder's record. A folder that has none gives one that says so.
func Read(folder string) *Record {
	r := &Record{Folder: folder}
	mark, err := os.ReadFile(r.Path(Unfinished))
	r.Unfinished = !errors.Is(err, fs.ErrNotExist)
	for line := range strings.SplitSeq(string(mark), "\n") {
		if name, ok := strings.CutPrefix(line, begunPrefix); ok {
			r.Begun = append(r.Begun, name)
		}
	}
	r.header, err = readHeader(r.Path(RecordFile))
	if err != nil {
		r.damaged = !errors.Is(err, fs.ErrNotExist)
		r.earlier = earlierFiles(folder)
		r.header, _ = readHeader(r.Path(Unfinished)) // On a full disk, [Mark] makes the mark out of the record.
	}
	return r
}

func readHeader(path string) (header, error) {
	file, err := os.Open(path)
	if err != nil {
		return header{}, err
	}
	defer file.Close()
	var h header
	if err := json.NewDecoder(file).Decode(&h); err != nil {
		return header{}, err
	}
	if h.Format != recordFormat {
		return header{}, io.ErrUnexpectedEOF
	}
	return h, nil
}

// Path returns that of a file in the folder.
func (r *Record) Path(name string) string { return filepath.Join(r.Folder, filepath.FromSlash(name)) }

// Names lists the files that runs have written in the folder, besides the experiment file. Some may have gone or been changed since.
func (r *Record) Names() []string {
	names := slices.Concat(slices.Collect(maps.Keys(r.header.Files)), r.Begun, r.earlier)
	names = slices.DeleteFunc(names, func(name string) bool { return !filepath.IsLocal(name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// Wrote reports whether a run wrote a file of that name.
func (r *Record) Wrote(name string) bool { return slices.Contains(r.Names(), name) }

// Owns reports whether a file is as a run left it, so that nothing of the user's is lost if it is replaced or removed.
func (r *Record) Owns(name string) bool {
	return slices.Contains(r.Begun, name) || slices.Contains(r.earlier, name) || r.header.Files[name].Matches(r.Path(name))
}

// People returns those of the last finished run's dataset, with their images. They are not known without a sound record.
func (r *Record) People() (people []store.Person, known bool) {
	data, _ := os.ReadFile(r.Path(RecordFile))
	_, body, _ := bytes.Cut(data, []byte("\n"))
	if atomicfile.DigestOf(body) != r.header.People {
		return nil, false
	}
	return store.ReadPeople(wire.NewReader(body)), true
}

// ErrUnfinished ends the error for a run that has started and not finished.
var ErrUnfinished = errors.New("did not finish: it failed, was stopped or is still going; repeat the run")

// Check refuses a run that did not finish, or one of whose named files is not the one that it wrote.
// A file that has gone is left for its reader to report.
func (r *Record) Check(names ...string) error {
	switch {
	case r.Unfinished:
		return fmt.Errorf("the last run in %s %w", r.Folder, ErrUnfinished)
	case r.damaged:
		return fmt.Errorf("%s is damaged, or is from a later runpipe; repeat the run to write it again", r.Path(RecordFile))
	}
	for _, name := range names {
		digest, path := r.header.Files[name], r.Path(name)
		if digest != "" && exists(path) && !digest.Matches(path) && !isResaved(path, digest) {
			return fmt.Errorf("%s is not as runpipe wrote it; repeat the run to write it again", path)
		}
	}
	return nil
}

// isResaved reports whether a CSV file has the digest but for a byte order mark and Windows' line ends, which editors and git add.
func isResaved(path string, digest atomicfile.Digest) bool {
	if filepath.Ext(path) != ".csv" {
		return false
	}
	text, _ := os.ReadFile(path)
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	return atomicfile.DigestOf(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) == digest
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
