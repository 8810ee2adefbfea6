package load

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"slices"
	"testing"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/stages"
)

// ORL has frames that were taken a moment apart, Yale B has one pose under neighbouring lights, and CMU one pose with four expressions.
func TestRealFacesThatLookAlikeAreNotTwins(t *testing.T) {
	for _, name := range []string{"orl", "yaleb", "cmu"} {
		o := Options{Exclude: []string{"*Ambient*"}}
		d, _, err := Load(t.Context(), testenv.Shared(t, "data/"+name), o, stages.Size{Width: 4, Height: 4})
		must(t, err)
		if d.Index.Len() < 192 || len(d.Duplicates) > 0 {
			t.Errorf("%s: %d images, with the twins %v", name, d.Index.Len(), d.Duplicates)
		}
	}
}

func TestCopiesOfRealFacesAreTwins(t *testing.T) {
	_, faces, err := Load(t.Context(), testenv.Shared(t, "data/orl"), Options{KeepDuplicates: true}, stages.Size{})
	must(t, err)
	set := files{}
	for i, face := range faces.(stages.ImageList) {
		// Each copy is another size and saved as JPEG. Half are flipped, and a third are brighter.
		other := Resize(face, stages.Size{Width: 40 + i/4, Height: 50 + i/3})
		other.Pix = slices.Clone(other.Pix)
		for row := range slices.Chunk(other.Pix, other.Width) {
			if i%2 == 0 {
				slices.Reverse(row)
			}
			for x := 0; x < len(row) && i%3 == 0; x++ {
				row[x] = byte(min(255, int(row[x])*5/4))
			}
		}
		var saved bytes.Buffer
		picture := &image.Gray{Pix: other.Pix, Stride: other.Width, Rect: image.Rect(0, 0, other.Width, other.Height)}
		must(t, jpeg.Encode(&saved, picture, nil))
		set[fmt.Sprintf("s%d/%da.pgm", i/10, i)], set[fmt.Sprintf("s%d/%db.jpg", i/10, i)] = binaryPGM(face), saved.String()
	}
	d, _, err := Load(t.Context(), set.write(t), Options{}, stages.Size{Width: 4, Height: 4})
	must(t, err)
	wantEqual(t, d.Index.Len(), 800)
	for row, first := range d.Index.Twins {
		if first != row-row%2 {
			t.Errorf("%s is given as a copy of %s", d.Index.Paths[row], d.Index.Paths[first])
		}
	}
}
