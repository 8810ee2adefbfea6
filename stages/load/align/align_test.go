package align

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/face"
	"example.com/runpipe/stages/internal/imagefile"
	"example.com/runpipe/stages/load/synth"
)

func drawn(person int) stages.Gray {
	return synth.Face(synth.Options{Size: stages.Size{Width: 92, Height: 112}, Seed: 1}, person, 0)
}

// backdrop returns clutter, with only a speck for a face.
func backdrop(width, height, n int) stages.Gray {
	return synth.Face(synth.Options{Size: stages.Size{Width: 6, Height: 6}, Scene: stages.Size{Width: width, Height: height}}, 0, n)
}

// paste copies the portrait into the scene so that its face has the given pose there.
func paste(scene, portrait stages.Gray, to face.Pose) {
	from := Find(portrait).head.Pose
	for i := range scene.Pix {
		within := to.To(face.Pose{X: float64(i%scene.Width) + 0.5, Y: float64(i/scene.Width) + 0.5})
		if x, y := from.At(within.X, within.Y); x >= 0 && y >= 0 && int(x) < portrait.Width && int(y) < portrait.Height {
			scene.Pix[i] = portrait.Pix[int(y)*portrait.Width+int(x)]
		}
	}
}

func pose(x, y, side, degrees float64) face.Pose {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return face.Pose{X: x, Y: y, A: side * cos, B: side * sin}
}

func checkFound(t *testing.T, scene stages.Gray, want face.Pose) {
	t.Helper()
	if got := Find(scene); !got.Clear() || !want.Near(got.head.Pose, 0.05, 1.08) || math.Abs(want.To(got.head.Pose).B) > 0.08 {
		t.Errorf("in %s pixels, found %.1f with confidence %.2f; want %.1f", scene.Size, got.head.Pose, got.Confidence, want)
	}
}

func TestFindsAFaceAtAnyPlaceSizeAndTilt(t *testing.T) {
	for i, want := range []face.Pose{
		pose(200, 150, 250, 0), pose(90, 200, 130, 35), pose(300, 90, 80, -35), pose(150, 60, 55, 15),
		pose(22, 24, 40, 0), pose(378, 278, 40, 0), pose(200, 270, 40, -20),
	} {
		scene := backdrop(400, 300, i)
		paste(scene, drawn(i), want)
		checkFound(t, scene, want)
	}
	large, want := backdrop(1500, 2000, 0), pose(1100, 400, 260, 10)
	paste(large, drawn(0), want)
	checkFound(t, large, want)
}

func TestWhichFaceWins(t *testing.T) {
	for name, c := range map[string]struct{ winner, other face.Pose }{
		"the larger":            {pose(90, 100, 110, 0), pose(230, 160, 60, 0)},
		"the nearer the middle": {pose(200, 150, 100, 0), pose(60, 90, 104, 0)},
	} {
		t.Run(name, func(t *testing.T) {
			scene := backdrop(400, 300, 0)
			paste(scene, drawn(1), c.other)
			paste(scene, drawn(2), c.winner)
			checkFound(t, scene, c.winner)
		})
	}
}

func TestFacesAreCounted(t *testing.T) {
	scene := backdrop(400, 300, 0)
	for want, place := range []face.Pose{pose(90, 100, 100, 0), pose(290, 180, 100, 0), {}} {
		if got := Find(scene).Count(); got != want {
			t.Errorf("counted %d faces of %d", got, want)
		}
		if place != (face.Pose{}) {
			paste(scene, drawn(want), place)
		}
	}
}

// The scenery is a huge face that has been drowned in blotches, until the finder half believes in it.
func TestADoubtfulWindowAsLargeAsThePictureLosesToASureFace(t *testing.T) {
	small, fooled := pose(340, 50, 60, 0), 0
	for strength := 20; strength < 70; strength += 2 {
		scene, clutter := backdrop(400, 300, 0), backdrop(400, 300, 1)
		paste(scene, drawn(1), pose(180, 160, 280, 0))
		for i, v := range clutter.Pix {
			scene.Pix[i] = byte((strength*int(v) + (100-strength)*int(scene.Pix[i])) / 100)
		}
		paste(scene, drawn(2), small)
		if old := find(scene, FirstVersion); old.head.Size() > 200 && old.Confidence < 0.98 {
			fooled++
			checkFound(t, scene, small)
		}
	}
	if fooled == 0 {
		t.Error("the first version took no doubtful window, so either it has changed or these pictures test nothing")
	}
}

func TestAPictureWithoutAFaceGivesAnUnclearGuess(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pictures := []stages.Gray{backdrop(300, 200, 1), backdrop(300, 200, 2), backdrop(250, 250, 3)}
	for _, size := range []stages.Size{
		{Width: 1, Height: 1}, {Width: 1, Height: 900}, {Width: 50000, Height: 2}, {Width: 30, Height: 30}, {Width: 250, Height: 250},
	} {
		grey, noise := stages.NewGray(size, 255), stages.NewGray(size, 255)
		for i := range noise.Pix {
			grey.Pix[i], noise.Pix[i] = 128, byte(random.Uint32())
		}
		pictures = append(pictures, stages.NewGray(size, 65535), grey, noise)
	}
	for i, g := range pictures {
		f := Find(g)
		if cut := f.Cut(g); f.Clear() || !(f.Confidence >= 0) || cut.Width != Width || cut.Height != Height {
			t.Errorf("picture %d, of %s, gave %s pixels with confidence %.3f", i, g.Size, cut.Size, f.Confidence)
		}
	}
}

// The picture is made of whole numbers, so that it too is the same on every machine.
func TestTheBytesChangeOnlyWithTheVersion(t *testing.T) {
	g := stages.NewGray(stages.Size{Width: 160, Height: 140}, 255)
	for i := range g.Pix {
		x, y := i%g.Width-70, i/g.Width-60
		g.Pix[i] = byte(60 + (x*x+3*y)&15)
		for _, o := range [][5]int{{0, 0, 30, 40, 190}, {-12, -8, 6, 3, 40}, {12, -6, 6, 3, 40}, {0, 9, 5, 2, 110}, {-1, 21, 11, 2, 70}} {
			if u, v := (x-o[0])*o[3], (y-o[1])*o[2]; u*u+v*v < o[2]*o[2]*o[3]*o[3] {
				g.Pix[i] = byte(o[4])
			}
		}
	}
	const want = "version 2: 043c3fbe99ea0210"
	kernel.Each(t, func(t *testing.T) {
		set := kernel.Active()
		Find(drawn(int(set))) // what a finder saw before must not matter
		f := Find(g)
		sum := sha256.Sum256(fmt.Appendf(f.Cut(g).Pix, "{%v %v}", f.head, f.Confidence))
		if got := fmt.Sprintf("version %d: %.8x", Version, sum); got != want || find(g, FirstVersion) != f {
			t.Errorf("%s kernels give %q, not %q; if that is meant, raise Version", set, got, want)
		}
	})
}

func TestADeepImageKeepsItsDepth(t *testing.T) {
	g := drawn(3)
	deep := stages.NewGray(g.Size, 65535)
	for i, v := range g.Pix {
		deep.SetSample(i, 4*int(v)) // ten bits of the sixteen
	}
	checkFound(t, deep, Find(g).head.Pose)
	f := Find(g)
	got := f.Cut(deep)
	for i, v := range f.Cut(g).Pix {
		if diff := got.Sample(i) - 4*int(v); got.Max != 65535 || diff < -2 || diff > 2 {
			t.Fatalf("sample %d is %d of %d; want about %d", i, got.Sample(i), got.Max, 4*int(v))
		}
	}
}

func TestEyesGoToTheirPlacesInTheFrame(t *testing.T) {
	g := stages.NewGray(stages.Size{Width: 200, Height: 200}, 255)
	g.Pix[80*200+70], g.Pix[92*200+110] = 255, 255
	cut := byEyes(70, 80, 110, 92).Cut(g)
	for side, wantX := range []float64{25.07, 69.93} {
		var sum, x, y float64
		for i, v := range cut.Pix {
			if i%Width/(Width/2) == side {
				sum, x, y = sum+float64(v), x+float64(v)*float64(i%Width), y+float64(v)*float64(i/Width)
			}
		}
		if !(math.Hypot(x/sum-wantX, y/sum-53.24) < 0.2) {
			t.Errorf("an eye is at (%.2f, %.2f); want (%.2f, 53.24)", x/sum, y/sum, wantX)
		}
	}
	if !bytes.Equal(cut.Pix, byEyes(110, 92, 70, 80).Cut(g).Pix) {
		t.Error("the order of the eyes matters")
	}
}

func TestAFoundFacesColumnsPlaceItAgainAsABox(t *testing.T) {
	g := drawn(4)
	found := Find(g)
	c := Describe([]Face{found})
	placed, err := Box.Place(g, []string{c[0].Values[0], c[1].Values[0], c[2].Values[0], c[2].Values[0]}, Version)
	if err != nil || !found.head.Near(placed.head.Pose, 0.01, 1.01) {
		t.Errorf("found %.1f, and its box places %.1f (error: %v)", found.head.Pose, placed.head.Pose, err)
	}
}

func TestBadColumnsAreRefused(t *testing.T) {
	for _, c := range []struct {
		mode         Mode
		values, want string
	}{
		{Eyes, "30,50,,50", `its right_eye_x is ""`},
		{Eyes, "30,NaN,60,50", `its left_eye_y is "NaN"`},
		{Eyes, "30,50,30,50", "a face of 0 pixels"},
		{Eyes, "0.3,0.4,0.6,0.4", "does not suit its 92x112 pixels"},
		{Eyes, "-1,-1,-1,-1", "does not suit"},
		{Box, "10,10,-60,-60", "above 0"},
		{Box, "500,10,60,60", "does not suit"},
		{Box, "0,0,1e300,1e300", "does not suit"},
		{Box, "1", "needs the columns x, y, width, height"},
	} {
		_, err := c.mode.Place(drawn(0), strings.Split(c.values, ","), Version)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v; want an error with %q", c.mode, c.values, err, c.want)
		}
	}
}

func TestADecimalCommaIsReadUnlessItMayMarkThousands(t *testing.T) {
	if got, ok := parsePixels(" 38,25"); !ok || got != 38.25 {
		t.Errorf("38,25 gave %v, %v", got, ok)
	}
	if got, ok := parsePixels("1,234"); ok {
		t.Errorf("1,234 gave %v", got)
	}
}

// photographs returns about a hundred of a shared dataset's images.
func photographs(t testing.TB, dataset string) (all []stages.Gray) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data/"+dataset), "*", "*[0-9].[jp][pg][gm]"))
	if len(paths) < 100 {
		t.Fatalf("%s has %d images", dataset, len(paths))
	}
	for i := 0; i < len(paths); i += len(paths) / 100 {
		data, err := os.ReadFile(paths[i])
		if err != nil {
			t.Fatal(err)
		}
		g, err := imagefile.Decode(data)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, g)
	}
	return all
}

func TestRealFaces(t *testing.T) {
	usualPoses := map[string]face.Pose{"lfw-wild": pose(125, 130, 120, 0), "orl": pose(46, 67, 96, 0), "yaleb": pose(84, 88, 255, 0)}
	for dataset, usual := range usualPoses {
		t.Run(dataset, func(t *testing.T) {
			all, missed, misjudged := photographs(t, dataset), 0, 0
			for _, g := range all {
				if f := Find(g); !f.Clear() || !usual.Near(f.head.Pose, 0.25, 1.45) {
					missed++
				}
				if Uncropped(g) != (dataset == "lfw-wild") {
					misjudged++
				}
			}
			if missed > 4 || misjudged > 4 {
				t.Errorf("of %d faces, %d were missed, and %d misjudged as cropped or not", len(all), missed, misjudged)
			}
		})
	}
}

func BenchmarkFindAndCut(b *testing.B) {
	all := photographs(b, "lfw-wild")
	for i := 0; b.Loop(); i++ {
		Find(all[i%len(all)]).Cut(all[i%len(all)])
	}
}
