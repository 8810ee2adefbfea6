package model

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"slices"

	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load"
)

// WouldLose returns the people who would be lost if m replaced the model at path, apart from those who were removed on purpose.
//
// They are the people whom only that model knows, if it had enrolled them or if they are most of its people.
// Otherwise m is a later training of the same model, and whoever has left the dataset is meant to go.
// A file that is missing or damaged has nobody to lose.
func (m *Model) WouldLose(path string, removed ...string) []string {
	old := readPeople(path)
	accounted := map[string]bool{}
	for _, name := range slices.Concat(m.Classes, removed) {
		accounted[norm.NFC.String(name)] = true
	}
	missing := slice.Filter(old.Classes, func(name string) bool { return !accounted[norm.NFC.String(name)] })
	if 2*len(missing) > len(old.Classes) {
		return missing
	}
	return slice.Filter(missing, func(name string) bool { return !old.seen.has(load.PersonDigest(name)) })
}

// readPeople returns a model that has only its Classes and its seen. It passes over the other sections, which may not fit in memory.
func readPeople(path string) *Model {
	file, err := os.Open(path)
	if err != nil {
		return new(Model)
	}
	defer file.Close()
	r, whole := bufio.NewReader(file), true
	length := func() int64 {
		n, err := binary.ReadUvarint(r)
		whole = whole && err == nil
		return int64(n)
	}
	field := func() []byte {
		data, _ := io.ReadAll(io.LimitReader(r, length())) // a fault shows in the next length
		return data
	}
	preamble, _ := io.ReadAll(io.LimitReader(r, int64(preambleSize)))
	var h header
	if json.Unmarshal(field(), &h) != nil {
		return new(Model)
	}
	m, err := h.parse()
	if err != nil { // It is of a later version, whose names still come next.
		m = new(Model)
	}
	for n := length(); n > 0 && whole; n-- {
		m.Classes = append(m.Classes, string(field()))
	}
	const sectionsBeforeBases = 3
	for range sectionsBeforeBases + len(m.Projection) {
		_, _ = io.CopyN(io.Discard, r, length())
	}
	if !whole {
		return new(Model)
	}
	if binary.LittleEndian.Uint32(preamble[len(magic):]) > 1 {
		m.seen = decodeSeen(field())
	}
	return m
}
