package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/face"
	"example.com/runpipe/stages/internal/imagefile"
)

type plane = face.Plane[uint8]

const (
	photoSide = 250
	// mostPerPerson keeps the few people with hundreds of photographs from standing for everyone.
	mostPerPerson = 30
	// sceneSide is the shorter side at which scenery is kept.
	sceneSide = 1000
)

// aligned is the pose of the face in every training photograph.
var aligned = face.Pose{X: 125, Y: 132, A: 120}

// source is the pictures that examples are made from.
type source struct {
	faces  []shot
	scenes []plane
}

// readPeople returns each person's first [mostPerPerson] photographs, and apart from them the rest.
func readPeople(dir string) (people [][]plane, spare []shot, err error) {
	var person string
	err = eachPicture(dir, filekind.NamedImage, func(path string, p plane) error {
		if p.Width != photoSide || p.Height != photoSide {
			return fmt.Errorf("it is %dx%d, and the faces must be %[3]dx%[3]d", p.Width, p.Height, photoSide)
		}
		if filepath.Dir(path) != person {
			person, people = filepath.Dir(path), append(people, nil)
		}
		if photos := &people[len(people)-1]; len(*photos) < mostPerPerson {
			*photos = append(*photos, p)
		} else {
			spare = append(spare, shot{p, face.Head{Pose: aligned}})
		}
		return nil
	})
	if err == nil && len(spare) == 0 {
		err = fmt.Errorf("nobody in %s has over %d photographs, and the confidence is calibrated on those beyond that", dir, mostPerPerson)
	}
	return people, spare, err
}

// readScenes returns the JPEG files under the folders, reduced to at most [sceneSide].
func readScenes(dirs ...string) (scenes []plane, err error) {
	for _, dir := range dirs {
		err = errors.Join(err, eachPicture(dir, isJPEG, func(_ string, p plane) error {
			step := max(float64(min(p.Width, p.Height))/sceneSide, 1)
			middle := face.Pose{X: float64(p.Width) / 2, Y: float64(p.Height) / 2, A: step}
			scenes = append(scenes, view(p, middle, int(float64(p.Width)/step), int(float64(p.Height)/step)))
			return nil
		}))
	}
	if err == nil && len(scenes) == 0 {
		err = fmt.Errorf("there is no .jpg file in %s", strings.Join(dirs, " or "))
	}
	return scenes, err
}

// isJPEG tells a package's photographs from its drawings, which are PNG files.
func isJPEG(path string) bool { return filepath.Ext(path) == ".jpg" }

// eachPicture decodes the wanted images under dir, in the order of their names. It passes over links.
func eachPicture(dir string, wanted func(path string) bool, use func(path string, p plane) error) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !wanted(path) {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var g stages.Gray
		if g, err = imagefile.Decode(data); err == nil {
			err = use(path, face.Bytes(g))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

// view returns a part of p as a new picture. The pose is that of the pixel in its middle.
func view(p plane, pose face.Pose, width, height int) (part plane) {
	part.Resize(width, height)
	(&face.Pyramid[uint8]{Plane: p}).Warp(part, pose)
	return part
}
