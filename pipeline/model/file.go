package model

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/project"
)

// A file is the magic line, the format as a uint32, the sections, and a digest of all that.
// The sections are the header, the names, the gallery's images, the gallery's rows, the classifier's
// weights, each basis's weights, the digests of what the model has seen, and the traces of its images.
//
// Format 2 lacks the last section. Format 1 lacks the last two, and some of the header's fields,
// whose zero values are right for it.
const (
	magic        = "runpipe model\n"
	format       = 3
	preambleSize = len(magic) + 4
	digestSize   = len(store.Digest{})
)

// header is the part of a model that is text. SPECs are canonical, so a later change of a default cannot alter a model.
type header struct {
	Dataset       string     `json:"dataset"`
	Images        int        `json:"images"`
	Original      string     `json:"original,omitempty"`
	Align         align.Mode `json:"align,omitempty"`
	AlignVersion  int        `json:"align_version,omitempty"`
	Crop          string     `json:"crop,omitempty"`
	Resize        bool       `json:"resize"`
	Size          string     `json:"size,omitempty"`
	White         int        `json:"white,omitempty"`
	Columns       int        `json:"columns,omitempty"`
	Mirror        bool       `json:"mirror,omitempty"`
	Prep          string     `json:"prep"`
	Project       string     `json:"project"`
	Fit           string     `json:"fit"`
	GalleryLabels []int      `json:"gallery_labels,omitempty"`
	GalleryCounts []int      `json:"gallery_counts,omitempty"`
	Threshold     *Threshold `json:"threshold,omitempty"`
}

// Save writes the model to path: wholly or not at all, and readable only by the user.
func (m *Model) Save(path string) error {
	if err := CheckDestination(path); err != nil {
		return err
	}
	return atomicfile.WriteDurably(path, m.encode)
}

// CheckDestination refuses a path at which [Model.Save] would find no folder, or destroy something other than an earlier model.
func CheckDestination(path string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s (%w); make its folder, or choose another name with --to", path, err)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // reading a pipe or a terminal would block
		return fmt.Errorf("%s is a folder or a device; name a file with --to", path)
	}
	start := make([]byte, len(magic))
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if n, _ := io.ReadFull(file, start); n > 0 && string(start) != magic {
			return fmt.Errorf("%s exists and is not a model; choose another name with --to", path)
		}
	}
	return nil
}

// encode streams the file, because a gallery may take most of the memory that there is.
func (m *Model) encode(file io.Writer) error {
	h := header{
		Dataset: m.Dataset, Images: m.Images, Resize: m.Resize, Threshold: m.Threshold,
		White: m.White, Columns: m.Columns, Mirror: m.Mirror,
		Prep: cmp.Or(m.Prep.Canonical(), "none"), Project: m.Projection.Canonical(), Fit: m.Variant.Canonical(),
	}
	if m.Columns == 0 {
		h.Size = m.Size.String()
	}
	if m.Original != (stages.Size{}) {
		h.Original = m.Original.String()
	}
	if m.Align != align.None {
		h.Align, h.AlignVersion = m.Align, cmp.Or(m.oldAlignVersion, align.Version)
	}
	if m.Crop != nil {
		h.Crop = m.Crop.String()
	}
	g := cmp.Or(m.gallery, &gallery{})
	h.GalleryLabels, h.GalleryCounts = g.labels, g.counts
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	hash := xxh3.New()
	out := bufio.NewWriterSize(io.MultiWriter(file, hash), 1<<18) // it keeps any error for Flush
	start := binary.LittleEndian.AppendUint32([]byte(magic), format)
	// The names stay out of the JSON, which would alter any that are not UTF-8.
	_, _ = out.Write(wire.AppendStrings(wire.AppendBytes(start, text), m.Classes))
	section := func(content io.WriterTo, size int64) {
		_, _ = out.Write(wire.AppendInt(nil, int(size)))
		_, _ = content.WriteTo(out)
	}
	images, seen := bytes.NewReader(dataset.Pack(g.images)), bytes.NewReader(raw.Bytes(m.seen))
	section(images, images.Size())
	all := []stages.Weights{{"rows": g.rows}, m.Classifier.Weights}
	for _, basis := range m.Bases {
		all = append(all, basis.Weights)
	}
	for _, weights := range all {
		size, _ := weights.WriteTo(io.Discard)
		section(weights, size)
	}
	section(seen, seen.Size())
	traces := bytes.NewReader(encodeTraces(m.Traces))
	section(traces, traces.Size())
	if err := out.Flush(); err != nil {
		return err
	}
	digest := hash.Sum128().Bytes() // as store.Sum gives it
	_, err = file.Write(digest[:])
	return err
}

// Open reads a model that [Model.Save] wrote, in this version of runpipe or an earlier one.
func Open(path string) (*Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the model: %w; give a file made by `runpipe train`", err)
	}
	if len(data) < preambleSize+digestSize || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, fmt.Errorf("%s is not a runpipe model, or its start is damaged; make one with `runpipe train DATASET --to MODEL`", path)
	}
	if found := binary.LittleEndian.Uint32(data[len(magic):]); found > format {
		return nil, fmt.Errorf("%s has format %d, and this runpipe reads up to %d: "+
			"it is from a newer version, or damaged; upgrade runpipe", path, found, format)
	}
	body := data[:len(data)-digestSize]
	if store.Sum(body) != store.Digest(data[len(body):]) {
		return nil, fmt.Errorf("%s is damaged: its checksum does not match; copy it again, or train it again", path)
	}
	m, err := decode(wire.NewReader(body[preambleSize:]))
	if err != nil {
		return nil, fmt.Errorf("%s uses something that this runpipe lacks (%w); open it with the program that made it", path, err)
	}
	return m, nil
}

func decode(sections *wire.Reader) (*Model, error) {
	var h header
	if err := json.Unmarshal(sections.Bytes(), &h); err != nil {
		return nil, err
	}
	m, err := h.parse()
	if err != nil {
		return nil, err
	}
	m.Classes = sections.Strings()
	m.Classifier = &fit.Model{Spec: m.Variant.Model(), Classes: len(m.Classes)}
	var rows stages.Weights
	images, err := dataset.Unpack(sections.Bytes())
	err = errors.Join(err, rows.UnmarshalBinary(sections.Bytes()), m.Classifier.Weights.UnmarshalBinary(sections.Bytes()))
	for _, s := range m.Projection {
		basis := &project.Basis{Spec: s}
		m.Bases = append(m.Bases, basis)
		err = errors.Join(err, basis.Weights.UnmarshalBinary(sections.Bytes()))
	}
	if sections.More() {
		digests := sections.Bytes()
		m.seen = make(seen, len(digests)/8)
		copy(raw.Bytes(m.seen), digests)
	}
	if sections.More() {
		m.Traces = decodeTraces(sections.Bytes())
	}
	if h.GalleryLabels != nil {
		m.gallery = &gallery{images, rows["rows"], h.GalleryLabels, h.GalleryCounts}
	}
	return m, cmp.Or(sections.Err(), err)
}

func (h header) parse() (m *Model, err error) {
	m = &Model{
		Dataset: h.Dataset, Images: h.Images, Resize: h.Resize, Threshold: h.Threshold,
		White: h.White, Columns: h.Columns, Mirror: h.Mirror, Align: h.Align,
	}
	if h.AlignVersion == align.FirstVersion {
		m.oldAlignVersion = h.AlignVersion
	} else if m.Align != align.None && h.AlignVersion != align.Version {
		return nil, fmt.Errorf("version %d of --align", h.AlignVersion)
	}
	if m.Original, err = load.ParseSize(cmp.Or(h.Original, "native")); err != nil {
		return nil, err
	}
	if m.Size, err = load.ParseSize(cmp.Or(h.Size, "native")); err != nil {
		return nil, err
	}
	if m.Crop, err = load.ParseCrop(h.Crop); err != nil {
		return nil, err
	}
	preps, err := project.ParsePrep(h.Prep)
	if err != nil {
		return nil, err
	}
	projections, err := project.Parse(h.Project)
	if err != nil {
		return nil, err
	}
	m.Prep, m.Projection = preps[0], projections[0]
	m.Variant, err = spec.ParseOne(h.Fit, fit.Methods())
	return m, err
}
