package main

import (
	"bytes"
	"encoding/gob"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/face"
	"example.com/runpipe/stages/load/synth"
)

func save(t *testing.T, dir string, n int, p plane) {
	var file bytes.Buffer
	err := jpeg.Encode(&file, &image.Gray{Pix: p.Pix, Stride: p.Width, Rect: image.Rect(0, 0, p.Width, p.Height)}, nil)
	path := filepath.Join(dir, strconv.Itoa(n)+".jpg")
	if err != nil || os.MkdirAll(dir, 0o777) != nil || os.WriteFile(path, file.Bytes(), 0o666) != nil {
		t.Fatal("cannot save a picture in", dir)
	}
}

// portrait returns a drawn face, framed as the training photographs are.
func portrait(person, n int) plane {
	g := synth.Face(synth.Options{Size: stages.Size{Width: 148, Height: 172}}, person, n)
	return view(face.Bytes(g), face.Pose{X: 74, Y: 92, A: 1}, photoSide, photoSide)
}

func TestALittleTrainingFindsAnUnseenFace(t *testing.T) {
	o := options{faces: t.TempDir(), check: t.TempDir(), to: filepath.Join(t.TempDir(), "weights"), effort: 0.02}
	o.scenery = []string{o.check}
	for n := range 2 * (mostPerPerson + 1) {
		save(t, filepath.Join(o.faces, strconv.Itoa(n%2)), n, portrait(n, 0))
	}
	for n := range 4 {
		clutter := synth.Options{Size: stages.Size{Width: 6, Height: 6}, Scene: stages.Size{Width: 400, Height: 300}}
		save(t, o.check, n, face.Bytes(synth.Face(clutter, 0, n)))
	}
	if err := train(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(o.to)
	finder := face.Finder{Model: new(face.Model)}
	if err != nil || len(data) >= 500_000 || gob.NewDecoder(bytes.NewReader(data)).Decode(finder.Model) != nil {
		t.Fatalf("the weights, of %d bytes, are too large or cannot be read (error: %v)", len(data), err)
	}
	finder.Picture.Reset(view(portrait(100, 0), face.Pose{X: 100, Y: 110, A: 1}, photoSide, photoSide))
	if head, _, _ := finder.Find(); !(face.Pose{X: 150, Y: 147, A: 120}).Near(head.Pose, 0.12, 1.2) {
		t.Errorf("found a face at %.0f", head.Pose)
	}
}
