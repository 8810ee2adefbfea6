package table

import (
	"bytes"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"example.com/runpipe/internal/filekind"
)

// earlierWriter returns the command that wrote a file under an earlier release, or "" if that is not sure.
// Those releases named no command in a record, and wrote no record at all for an Arrow or Parquet table.
func earlierWriter(path string, r record) (command string) {
	switch kind := filekind.OfFile(path); {
	case r.Settings != nil || r.Digest != "" && strings.HasSuffix(path, labelsSuffix):
		return "export"
	case r.Digest != "" && startsWith(path, "path,label,predicted,"):
		return "predict"
	case r.Digest != "":
		return "table"
	case kind != filekind.ArrowFile && kind != filekind.Parquet:
		return ""
	}
	_ = withPart(path, ReadOptions{}, func(p *part) error { // A table that cannot be read is not known to be ours.
		switch {
		case !showsOwnWriter(path, p):
		case p.metadata[LearnedKey] != "":
			command = "export"
		case slices.Contains(p.names(), "candidate_1"):
			command = "predict"
		}
		return nil
	})
	return command
}

func startsWith(path, text string) (starts bool) {
	_ = withMapped(path, func(p *part) error { // A file that cannot be read does not.
		starts = bytes.HasPrefix(p.data, []byte(text))
		return nil
	})
	return starts
}

// showsOwnWriter reports whether an Arrow or Parquet table is from the library that runpipe writes with. Its metadata would not
// do, because pyarrow keeps that when a user changes a table. Parquet names the library, and no two lay out an Arrow schema's bytes alike.
func showsOwnWriter(path string, p *part) bool {
	if filekind.OfFile(path) == filekind.Parquet {
		return strings.HasPrefix(p.createdBy, "parquet-go")
	}
	stream := p.data[8:] // after the padded magic bytes
	r, err := ipc.NewReader(bytes.NewReader(stream))
	return err == nil && bytes.HasPrefix(stream, schemaBytes(r.Schema()))
}
