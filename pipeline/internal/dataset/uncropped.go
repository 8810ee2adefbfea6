package dataset

import (
	"errors"
	"fmt"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// adviseAlignment gives the advice to align, if it is due: in the notes, or as the cure for an error about the images' sizes.
func (d *Dataset) adviseAlignment(err error) error {
	sizes, mixed := errors.AsType[*load.SizesError](err)
	switch {
	case err != nil && !mixed, !d.looksUncropped():
	case mixed:
		sizes.Advice = fmt.Sprintf("They look like uncropped photographs: add --align auto, which finds each face and aligns it.\n"+
			"To compare the whole pictures instead, backgrounds and all, add --size %s", d.Size)
	default:
		d.Notes = append(d.Notes, "these look like uncropped photographs, so a result may owe more to backgrounds than to faces; "+
			"--align auto finds each face and aligns it")
	}
	return err
}

// looksUncropped reports whether most of a few images, spread through the dataset, show much more than a face.
// It asks only of images that are taken whole for an evaluation. The answer is cached with the dataset.
func (d *Dataset) looksUncropped() bool {
	const (
		samples, majority = 5, 3
		smallest          = 100 // an image with a shorter side than this has been cropped
	)
	if d.kind != imageFiles || min(d.Size.Width, d.Size.Height) < smallest {
		return false
	}
	l := d.loader
	if l.Load.Align != align.None || l.Load.Crop != nil || l.Load.Need != load.TwoClasses {
		return false
	}
	steps, key := l.Store.ByStep(d.Key), store.NewKey(fmt.Sprint("uncropped ", align.Version), "dataset "+d.Key.String())
	if answer, ok := steps.Get(stage, key); ok || l.cachedOnly {
		return string(answer) == "true"
	}
	var buf []byte
	yes, no := 0, 0
	for i := 0; yes < majority && no < majority; i++ {
		data, _, err := l.read(d.Files[(2*i+1)*len(d.Files)/(2*samples)], &buf)
		if image, info := load.Decode(data, nil); err == nil && info.Problem == "" && align.Uncropped(image) {
			yes++
		} else {
			no++
		}
	}
	steps.Put(stage, key, "whether the images look uncropped", fmt.Append(nil, yes == majority))
	return yes == majority
}
