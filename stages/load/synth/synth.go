// Package synth draws faces of people who do not exist, for demonstrations, tests and benchmarks.
//
// A class is a set of proportions and tones. Each of its images adds a pose, an expression, a light and
// sensor noise. All of it follows from the seed, so an image does not depend on how many others are drawn.
package synth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

const (
	// minSide leaves enough noisy pixels that no two images come out the same.
	minSide     = 6
	maxSide     = 4096
	maxImages   = 100_000_000
	classPrefix = "synthetic-"
	readmeName  = "README.txt"
)

// Options describes a synthetic set.
type Options struct {
	Classes, PerClass int
	Size              stages.Size
	Seed              uint64
	// Scene, unless it is zero, is the size of a cluttered picture in which each face lies at a random place.
	Scene stages.Size
}

// Validate reports the first option that is out of range.
func (o Options) Validate() error {
	switch w, h := o.Size.Width, o.Size.Height; {
	case o.Classes < 1:
		return fmt.Errorf("--classes is %d; it must be at least 1", o.Classes)
	case o.PerClass < 1:
		return fmt.Errorf("--per-class is %d; it must be at least 1", o.PerClass)
	case o.Classes > maxImages/o.PerClass:
		return fmt.Errorf("%d classes of %d images are more than %d images; lower --classes or --per-class",
			o.Classes, o.PerClass, maxImages)
	case min(w, h) < minSide || max(w, h) > maxSide:
		return fmt.Errorf("--size is %v; each side must be from %d to %d", o.Size, minSide, maxSide)
	case o.imageSize().Width < w || o.imageSize().Height < h || max(o.Scene.Width, o.Scene.Height) > maxSide:
		return fmt.Errorf("--scene is %v; it must hold a face of --size %v, and neither side may pass %d", o.Scene, o.Size, maxSide)
	}
	return nil
}

// ClassName returns the name of a class, counted from 0: synthetic-1 is the first.
func ClassName(class int) string { return classPrefix + strconv.Itoa(class+1) }

// Drawn reports whether these are the class names of a synthetic set.
func Drawn(classes []string) bool {
	return len(classes) > 0 && !slices.ContainsFunc(classes, func(name string) bool { return !strings.HasPrefix(name, classPrefix) })
}

// Face returns image n of a class, both counted from 0.
func Face(o Options, class, n int) stages.Gray {
	g := stages.NewGray(o.imageSize(), 255)
	newStudio(o).draw(g.Pix, class, n)
	return g
}

// Write saves the set in dir as synthetic-1/1.pgm and so on, with a README.txt that says what it is.
// The folder must be new, empty, or begun by Write with the same options; no file is ever replaced.
// Progress, unless it is nil, is called once for each image, from many goroutines.
func Write(ctx context.Context, dir string, o Options, progress func()) error {
	if err := o.Validate(); err != nil {
		return err
	}
	if err := claim(dir, o); err != nil {
		return err
	}
	size := o.imageSize()
	header := fmt.Sprintf("P5\n# synthetic face drawn by runpipe; not a real person\n%d %d\n255\n", size.Width, size.Height)
	type easel struct {
		*studio
		file []byte
	}
	newEasel := func() easel {
		return easel{newStudio(o), append([]byte(header), make([]byte, size.Pixels())...)}
	}
	// A worker takes a run of one class's images, since files are created in a folder one at a time.
	const run = 256
	runs := (o.PerClass + run - 1) / run
	return parallel.ForWith(ctx, o.Classes*runs, newEasel, func(e easel, i int) error {
		class, first := i/runs, i%runs*run
		folder := filepath.Join(dir, ClassName(class))
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		for n := first; n < min(first+run, o.PerClass) && ctx.Err() == nil; n++ {
			e.draw(e.file[len(header):], class, n)
			if err := complete(filepath.Join(folder, strconv.Itoa(n+1)+".pgm"), e.file); err != nil {
				return err
			}
			if progress != nil {
				progress()
			}
		}
		return nil
	})
}

// claim marks dir as this set's by writing its README, unless dir holds anything else.
func claim(dir string, o Options) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, readmeName)
	readme := fmt.Appendf(nil, "These faces are synthetic: a program drew them, and they show no real person.\n"+
		"Accuracy on them says nothing about accuracy on photographs.\n\n"+
		"    runpipe synth DIR --classes %d --per-class %d --size %v --seed %d", o.Classes, o.PerClass, o.Size, o.Seed)
	if o.Scene != (stages.Size{}) {
		readme = fmt.Append(readme, " --scene ", o.Scene.String())
	}
	readme = append(readme, '\n')
	if len(entries) > 0 {
		if found, _ := os.ReadFile(path); !bytes.Equal(found, readme) {
			return fmt.Errorf("%s already holds other files (first: %s); name a new or empty folder", dir, entries[0].Name())
		}
	}
	return complete(path, readme)
}

// complete makes the file at path hold data. It creates the file, or finishes one that was cut short.
// A whole file is left untouched, so that what is cached about it stays valid.
func complete(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		var found []byte
		if found, err = os.ReadFile(path); err != nil || bytes.Equal(found, data) {
			return err
		}
		if !bytes.HasPrefix(data, found) {
			return fmt.Errorf("%s is not the image that these options draw; remove it, or name a new folder", path)
		}
		f, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
