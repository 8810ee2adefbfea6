package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/filekind"
)

// This file lets a command replace its own earlier output, and nobody else's file. An Arrow or Parquet table shows by
// itself who wrote it. A file in any other format has no place for that, nor for its settings, so it gets a hidden record beside it.

// CheckReplaceable refuses a path that holds anything but what [WriteFile] wrote there. Callers
// check before they start work, and skip the check if the user gave --force.
func CheckReplaceable(path string) error {
	// If the path is not that of a file, the write reports what is wrong with it.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !showsOwnWriter(path) && readRecord(path) == nil {
		return fmt.Errorf("%s exists, and is not known to be runpipe's own unchanged output; choose another name with --to, or give --force if the file is not wanted", path)
	}
	return nil
}

// WriteFile replaces the file at path, of any format, with what fill writes, so that [CheckReplaceable] knows
// it later. For a CSV or NumPy file, the settings come back as the metadata when it is read. They may be nil.
func WriteFile(path string, settings map[string]string, fill func(io.Writer) error) error {
	format, _ := FormatOf(path)
	if format == Arrow || format == Parquet {
		return atomicfile.WriteDurably(path, fill)
	}
	hash := xxh3.New()
	if err := atomicfile.WriteDurably(path, func(w io.Writer) error { return fill(io.MultiWriter(w, hash)) }); err != nil {
		return err
	}
	return atomicfile.WriteDurably(recordPath(path), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(record{digestText(hash), settings})
	})
}

// record holds for as long as its file has the digest.
type record struct {
	Digest   string            `json:"digest"`
	Settings map[string]string `json:"settings,omitempty"`
}

func digestText(hash *xxh3.Hasher) string { return fmt.Sprintf("%x", hash.Sum128().Bytes()) }

func recordPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".runpipe")
}

// readRecord returns nil unless path has a record, and is unchanged since that was written.
func readRecord(path string) *record {
	var r record
	if data, err := os.ReadFile(recordPath(path)); err != nil || json.Unmarshal(data, &r) != nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := xxh3.New()
	if _, err := io.Copy(hash, file); err != nil || digestText(hash) != r.Digest {
		return nil
	}
	return &r
}

func recordedSettings(path string) map[string]string {
	if r := readRecord(path); r != nil {
		return r.Settings
	}
	return nil
}

// showsOwnWriter reports whether path is an Arrow or Parquet table as this package writes them. The metadata alone would not
// do, because pyarrow keeps that when a user changes a table. So it also goes by the library that wrote the file: Parquet
// names it, and no two libraries lay out an Arrow schema's bytes alike.
func showsOwnWriter(path string) (own bool) {
	kind := filekind.OfFile(path)
	if kind != filekind.ArrowFile && kind != filekind.Parquet {
		return false
	}
	_ = withPart(path, ReadOptions{}, func(p *part) error { // a table that cannot be read is not known to be ours
		if p.metadata[writerKey] != writerName && p.metadata[LearnedKey] == "" {
			return nil
		}
		if kind == filekind.Parquet {
			own = strings.HasPrefix(p.createdBy, "parquet-go")
			return nil
		}
		stream := p.data[8:] // after the padded magic bytes
		r, err := ipc.NewReader(bytes.NewReader(stream))
		if err == nil {
			own = bytes.HasPrefix(stream, schemaBytes(r.Schema()))
		}
		return err
	})
	return own
}
