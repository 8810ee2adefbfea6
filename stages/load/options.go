package load

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/imagefile"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// Options says how to read a dataset. The zero value takes every image, whole.
type Options struct {
	Exclude     []string   // globs for files to leave out, matched against the end of the path
	Label       string     // a regular expression whose first group, in the relative path, is the label
	Root        string     // the folder that a list file's images are really in
	Align       align.Mode // how each face is placed; the crop is then of the aligned face
	Crop        *Crop
	MinPerClass int      // classes with fewer images are left out
	SkipBad     bool     // bad files are left out rather than an error
	Ignore      []string // folders that are neither read nor listed: the caller's own outputs
	// KeepDuplicates says that twins will be scored like any other images. Then only identical ones are looked for.
	KeepDuplicates bool

	// AlignVersion is that of a saved model's face finder. If it is 0, the latest is used.
	AlignVersion int

	Meta []string // lists or tables whose columns are joined to the images by their paths
	Tags []string // each is NAME=REGEX: a column of the pattern's first group in the relative path
	Need Need
	// LabelsOptional lets a dataset that has no labels at all be read as under [NoLabels].
	LabelsOptional bool
	Template       Template // how a table's rows are pooled, if it has a Column
	// KeepEmptyProbes keeps the test templates that have no usable row, as the index's Empty rows. It needs SkipBad.
	KeepEmptyProbes bool

	// These name the columns of a table that could be read in two ways. LabelColumn serves for a list too.
	Features, LabelColumn string

	Listings Listings // may be nil
	TempDir  string   // where a compressed tar is inflated; "" is the system's folder
}

// Listings keeps a tar file's listing between runs. A tar has no directory, so without one
// even an unchanged archive must be read from end to end. With one, a compressed tar is inflated only
// when a file is first read, so the context given to [Open] must last until then.
type Listings interface {
	// Get returns what was put for an archive with this Stamp, or nil.
	Get(Stamp) []byte
	Put(Stamp, []byte)
}

// Need is what a caller needs of a dataset's labels.
type Need uint8

// The needs, from the most to the least.
const (
	TwoClasses Need = iota // every image has a label, and there are two classes or more
	AnyClasses             // every image has a label, and one class is enough
	NoLabels               // any images will do, even a single file; those whose class is not known have the label ""
)

// Validate reports a malformed option, without touching any file.
func (o Options) Validate() error {
	if o.MinPerClass < 0 {
		return fmt.Errorf("--min-per-class is %d; it cannot be negative", o.MinPerClass)
	}
	if _, err := align.ParseMode(string(o.Align)); err != nil {
		return err
	}
	if o.Align != align.None {
		if _, err := o.Crop.Apply(stages.NewGray(stages.Size{Width: align.Width, Height: align.Height}, 255)); err != nil {
			return fmt.Errorf("--align comes before --crop, and gives a face for which %w", err)
		}
	}
	if _, err := tree.NewExcluder(o.Exclude); err != nil {
		return err
	}
	if o.Label != "" && o.LabelColumn != "" {
		return errors.New("--label and --label-column both say where the labels are; give one")
	}
	if _, err := parseTags(o.Tags); err != nil {
		return err
	}
	_, err := o.labelPattern()
	return err
}

// labelPattern returns nil if there is no Label.
func (o Options) labelPattern() (*regexp.Regexp, error) {
	if o.Label == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile(words.Normal(o.Label))
	if err != nil {
		return nil, fmt.Errorf("--label %s: %w", words.Quote(o.Label), err)
	}
	if pattern.NumSubexp() == 0 {
		return nil, fmt.Errorf("--label %s has no group; put parentheses round the part that is the label, as in --label '^([^_]+)_'",
			words.Quote(o.Label))
	}
	return pattern, nil
}

// ParseSize reads WxH, width first. "native" is the zero Size.
func ParseSize(text string) (stages.Size, error) {
	if text == "native" {
		return stages.Size{}, nil
	}
	width, height, _ := strings.Cut(strings.ToLower(text), "x")
	size := stages.Size{Width: whole(width), Height: whole(height)}
	switch {
	case size.Width < 1 || size.Height < 1:
		return stages.Size{}, fmt.Errorf("%q is neither WIDTHxHEIGHT, such as 46x56, nor native", text)
	case size.Width > imagefile.MaxPixels/size.Height:
		return stages.Size{}, fmt.Errorf("%s is past the limit of %d megapixels", size, imagefile.MaxPixels/1_000_000)
	}
	return size, nil
}

// Crop is a window on an upright image. X and Y place its top left corner.
type Crop struct {
	stages.Size
	X, Y int
}

// String returns WxH+X+Y.
func (c Crop) String() string { return fmt.Sprintf("%s+%d+%d", c.Size, c.X, c.Y) }

// ParseCrop reads WxH+X+Y. The empty text is nil: the whole image.
func ParseCrop(text string) (*Crop, error) {
	if text == "" {
		return nil, nil
	}
	if parts := strings.Split(text, "+"); len(parts) == 3 {
		size, err := ParseSize(parts[0])
		if c := (Crop{size, whole(parts[1]), whole(parts[2])}); err == nil && c.Width > 0 && c.X >= 0 && c.Y >= 0 {
			return &c, nil
		}
	}
	return nil, fmt.Errorf("crop %q is not WIDTHxHEIGHT+X+Y, such as 94x125+78+70", text)
}

// whole returns the number that text is, or -1.
func whole(text string) int {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}

// checkColumnFlags refuses a flag that nothing has used. Without a need of labels, it may be meant for another dataset of the same command.
func (o Options) checkColumnFlags(listed bool) error {
	switch {
	case o.Need == NoLabels:
	case o.Features != "":
		return errors.New("--features names a column of a table, and this is not one; drop the flag")
	case o.LabelColumn != "" && !listed:
		return errors.New("--label-column names a column of a list or a table, and this is neither; " +
			"drop the flag, or give the list as the dataset")
	}
	return nil
}
