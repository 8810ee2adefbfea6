// Package filekind tells what a user's file is from its first bytes, whatever it is called.
// Every command picks its reader by the [Kind], and names a file that it cannot use for what it is.
package filekind

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
)

// Kind is a kind of file. Its text names it in a message.
type Kind string

// Other is every file without a signature of its own here: text, pictures, and what nobody knows.
const Other Kind = ""

// The kinds that some command reads.
const (
	Zip         Kind = "a zip file"
	Tar         Kind = "a tar archive"
	Gzip        Kind = "a gzip file"
	ArrowFile   Kind = "an Arrow table"
	ArrowStream Kind = "an Arrow stream"
	Parquet     Kind = "a Parquet table"
	Npy         Kind = "a NumPy array"
	Mat         Kind = "a MATLAB file"
	Model       Kind = "a runpipe model"
)

// HeadBytes is how much of a file [Of] looks at.
const HeadBytes = 1024

// signature is one row of the table of kinds. Only a kind that cannot be a dataset has advice.
type signature struct {
	kind    Kind
	matches func(head []byte) bool
	advice  string
}

const (
	unpack       = "unpack it and give what it holds"
	saveInOctave = "save it anew in Octave with s = load('FILE'); save('-v7', 'NEW.mat', '-struct', 's')"
	saveSheet    = `save its sheet as "CSV UTF-8" and give that`
	saveAsTable  = "save the features and labels as a table, with df.to_parquet(NEW) in pandas"
)

// signatures is in order of precedence: a workbook is a zip file too, and MATLAB 7.3 is HDF5.
var signatures = []signature{
	{"a Git LFS pointer", starts("version https://git-lfs.github.com/spec/"), "fetch the real files with `git lfs pull`"},
	{Model, starts("runpipe model\n"), "use it with `runpipe predict MODEL IMAGES`"},
	{ArrowFile, starts("ARROW1\x00"), ""},
	{Parquet, func(head []byte) bool { return starts("PAR1")(head) && bytes.ContainsAny(head, "\x00\x15") }, ""},
	{Npy, starts("\x93NUMPY"), ""},
	{"a MATLAB 7.3 file (HDF5)", isMat(2), "save it anew in MATLAB with s = load('FILE.mat'); save('NEW.mat', '-struct', 's', '-v7')"},
	{Mat, isMat(1), ""},
	{"an Octave text file", starts("# Created by Octave"), saveInOctave},
	{"an Octave binary file", starts("Octave-1-L", "Octave-1-B"), saveInOctave},
	{"an HDF5 file", starts("\x89HDF\r\n\x1a\n"), "read it with h5py or pandas, and " + saveAsTable},
	{
		"a Python pickle of pictures", isPickleOfPictures,
		"if it is a benchmark of pairs, as lfw.bin is, load it in Python, save its pictures as files, " +
			"and list the pairs for --split pairs:path=FILE",
	},
	{
		"a Python pickle", starts("\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", "(dp0\n", "(dp1\n", "(lp0\n", "(lp1\n"),
		"load it in Python, and " + saveAsTable,
	},
	{"a Feather file of version 1", starts("FEA1"), "save it anew with pd.read_feather(FILE).to_feather(NEW)"},
	{"an SQLite database", starts("SQLite format 3\x00"), saveAsTable},
	{"a workbook or another Office document", starts("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), saveSheet},
	{"a workbook", zipStarts(`^(\[Content_Types\]\.xml|_rels/|docProps/|xl/|mimetypeapplication/vnd\.oasis)`), saveSheet},
	{"a PyTorch file", zipStarts(`^[^/\x00]*/data\.pkl`), "load it with torch.load, and " + saveAsTable},
	{
		"a NumPy .npz archive", zipStarts(`^[^/\x00]*\.npy`),
		"save the features with np.save as NAME.npy, and their labels as NAME.labels.csv",
	},
	{Zip, starts("PK\x03\x04", "PK\x05\x06"), ""},
	{Gzip, starts("\x1f\x8b"), ""},
	{Tar, func(head []byte) bool { return len(head) > 257 && starts("ustar\x00", "ustar  \x00")(head[257:]) }, ""},
	{"a bzip2 archive", func(head []byte) bool { return starts("BZh")(head) && len(head) > 4 && starts("1AY&SY")(head[4:]) }, unpack},
	{"an xz archive", starts("\xfd7zXZ\x00"), unpack},
	{"a Zstandard archive", starts("\x28\xb5\x2f\xfd"), unpack},
	{"a Unix .Z archive", starts("\x1f\x9d"), unpack},
	{"a 7-Zip archive", starts("7z\xbc\xaf\x27\x1c"), unpack},
	{"a RAR archive", starts("Rar!\x1a\x07"), unpack},
	{"a PDF document", starts("%PDF-"), "give the images themselves"},
	{"a web page", isWebPage, "its download probably failed, so fetch it again"},
	{ArrowStream, isArrowStream, ""},
}

// Of returns the kind of the file that starts with head.
func Of(head []byte) Kind {
	head = head[:min(len(head), HeadBytes)]
	for _, s := range signatures {
		if s.matches(head) {
			return s.kind
		}
	}
	return Other
}

// OfFile returns the kind of the file at path. It is Other for a folder, a pipe, or a file that cannot be read.
func OfFile(path string) Kind {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return Other
	}
	file, err := os.Open(path)
	if err != nil {
		return Other
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, HeadBytes)) // the file's reader reports any error
	return Of(head)
}

// IsTable reports whether k is one of the binary formats of tables. A CSV table is Other.
func (k Kind) IsTable() bool {
	return k == ArrowFile || k == ArrowStream || k == Parquet || k == Npy || k == Mat
}

// Refusal returns the error for a file of kind k where something else is wanted, such as "a dataset"
// or "an image". It says what the file is and, where that is known, what to do. K is not Other.
func (k Kind) Refusal(wanted string) error {
	for _, s := range signatures {
		if s.kind == k && s.advice != "" {
			return fmt.Errorf("it is %s, not %s; %s", k, wanted, s.advice)
		}
	}
	return fmt.Errorf("it is %s, not %s", k, wanted)
}

func starts(prefixes ...string) func([]byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) })
	}
}

// zipStarts matches a zip file by the name of its first member, and what follows that name.
func zipStarts(pattern string) func([]byte) bool {
	const nameOffset = 30
	return func(head []byte) bool {
		return len(head) > nameOffset && starts("PK\x03\x04")(head) && regexp.MustCompile(pattern).Match(head[nameOffset:])
	}
}

// isMat matches the end of a MAT-file's 128-byte header: its version and "MI", as two numbers in the file's byte order.
func isMat(version byte) func([]byte) bool {
	return func(head []byte) bool {
		return len(head) >= 128 && starts(string([]byte{0, version, 'I', 'M'}), string([]byte{version, 0, 'M', 'I'}))(head[124:]) &&
			!bytes.ContainsFunc(head[:16], func(r rune) bool { return r < ' ' || r > '~' })
	}
}

// isArrowStream matches a stream's first message: a marker, then the length of the schema, which is a multiple of 8.
func isArrowStream(head []byte) bool {
	return len(head) >= 8 && starts("\xff\xff\xff\xff")(head) && head[4]%8 == 0 && head[7] < 0x10
}

// isPickleOfPictures matches a pickle that holds a JPEG or PNG file near its start.
func isPickleOfPictures(head []byte) bool {
	return starts("\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05")(head) &&
		(bytes.Contains(head, []byte("JFIF")) || bytes.Contains(head, []byte("PNG\r\n")))
}

func isWebPage(head []byte) bool {
	head = bytes.TrimSpace(head)
	return starts("<!doctype html", "<html")(bytes.ToLower(head[:min(len(head), 16)]))
}
