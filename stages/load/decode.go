package load

import (
	"encoding/binary"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/imagefile"
	"example.com/runpipe/stages/internal/twins"
	"example.com/runpipe/stages/load/align"
)

// version rises whenever Decode or Resize would give another result for the same file.
const version = 5

// slowPixels is the size from which an image's trace costs little beside its decoding.
const slowPixels = 500_000

// DecoderVersion identifies the code that turns files into pixels, libraries included, for a cache's keys.
func DecoderVersion() string {
	parts := []string{strconv.Itoa(version), runtime.Version()}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "golang.org/x/image" || module.Path == "github.com/jsummers/gobmp" {
				parts = append(parts, path.Base(module.Path)+"@"+module.Version)
			}
		}
	}
	return strings.Join(parts, " ")
}

// Info is what decoding a file showed.
type Info struct {
	Format           string
	Original, Native stages.Size // before and after the alignment and the crop
	Digest           [16]byte    // of the uncropped pixel values, whatever the format or depth
	Brightest        int         // of the uncropped image; see [Brightest]
	Face             *align.Face // nil unless the image was aligned
	Problem          string      // why the file is bad; a caller puts the error of [Source.Read] here too
	Litter           bool        // set by the caller for a file that fails [IsImage]
	Fingerprint      []byte      // see [Options.Fingerprint]; nil unless copies are to be found
	Detail           []byte      // of its [Trace]; nil unless it has a Fingerprint and is slow to decode again
}

func (i *Info) usable() bool { return !i.Litter && i.Problem == "" }

// IsImage reports whether a file is an image or is named as one. Any other file is litter.
func IsImage(path string, data []byte) bool {
	return filekind.NamedImage(path) || filekind.ImageFormat(data) != ""
}

// Decode returns a file's grey pixels, upright and cropped. For a bad file it returns only an Info with a Problem.
//
// The pixels of an uncropped binary PGM are a view of data: copy them before data is reused.
func Decode(data []byte, crop *Crop) (stages.Gray, Info) {
	return Options{Crop: crop, KeepDuplicates: true}.Decode(data)
}

// Decode is [Decode] for a file of a dataset. Unless duplicates are kept, the Info has the image's fingerprint.
// If the options align by columns, placement is the image's values in them; see [Source.Placement].
func (o Options) Decode(data []byte, placement ...string) (stages.Gray, Info) {
	return o.DecodeAt(data, nil, placement)
}

// DecodeAt is [Options.Decode] for a cache, which may know the face from an earlier Info and so spare the search for it.
func (o Options) DecodeAt(data []byte, known *align.Face, placement []string) (stages.Gray, Info) {
	info := Info{Format: filekind.ImageFormat(data)}
	whole, err := imagefile.Decode(data)
	whole = withoutStuckPixels(whole)
	g := whole
	if err == nil && o.Align != align.None {
		g, info.Face, err = o.cutFace(whole, known, placement)
	}
	if err == nil {
		info.Original, info.Digest, info.Brightest = whole.Size, digest(whole), Brightest(whole)
		g, err = o.Crop.Apply(g)
	}
	if err != nil {
		info.Problem = err.Error()
		return stages.Gray{}, info
	}
	if info.Face != nil {
		g = Resize(g, stages.Size{}) // at the depth that a cache keeps it in, so that other sizes can be made from that
	}
	info.Native = g.Size
	if !o.KeepDuplicates {
		info.Fingerprint = o.Fingerprint(whole)
		if whole.Pixels() >= slowPixels {
			info.Detail = twins.TraceOf(whole, o.cropOfOriginals(), info.Fingerprint, 0).Detail
		}
	}
	return g, info
}

// Apply returns the window of g, or all of it if c is nil.
func (c *Crop) Apply(g stages.Gray) (stages.Gray, error) {
	if c == nil {
		return g, nil
	}
	if min(c.X, c.Y) < 0 || min(c.Width, c.Height) < 1 || c.X > g.Width-c.Width || c.Y > g.Height-c.Height {
		return g, fmt.Errorf("--crop %s does not fit in its %s pixels", c, g.Size)
	}
	out := stages.NewGray(c.Size, g.Max)
	sampleBytes, rowBytes := g.Bytes()/g.Pixels(), out.Bytes()/c.Height
	for y := range c.Height {
		copy(out.Pix[y*rowBytes:][:rowBytes], g.Pix[((c.Y+y)*g.Width+c.X)*sampleBytes:])
	}
	return out, nil
}

// digest hashes the fractions sample/Max in their lowest common terms, so that a picture has one digest at any depth.
func digest(g stages.Gray) [16]byte {
	g = rescale(g, g.Max/commonFactor(g))
	var shape [12]byte
	binary.LittleEndian.PutUint32(shape[0:], uint32(g.Width))
	binary.LittleEndian.PutUint32(shape[4:], uint32(g.Height))
	binary.LittleEndian.PutUint32(shape[8:], uint32(g.Max))
	return xxh3.Hash128Seed(g.Pix, xxh3.Hash(shape[:])).Bytes()
}

// commonFactor returns the greatest common divisor of g's Max and all its samples. A few pixels usually settle it.
func commonFactor(g stages.Gray) int {
	factor := g.Max
	for i := 0; i < g.Pixels() && factor > 1; i++ {
		for v := g.Sample(i) % factor; v != 0; {
			factor, v = v, factor%v
		}
	}
	return factor
}

// rescale returns g with another white, at which all its values must be whole samples.
func rescale(g stages.Gray, white int) stages.Gray {
	if white == g.Max {
		return g
	}
	out := stages.NewGray(g.Size, white)
	for i := range g.Pixels() {
		out.SetSample(i, int(uint32(g.Sample(i))*uint32(white)/uint32(g.Max)))
	}
	return out
}
