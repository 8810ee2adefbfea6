// Train learns the face finder's weights, from faces that are aligned already and from pictures with no face in them.
//
//	go run ./stages/internal/face/train -faces DIR -check DIR -to stages/internal/face/weights.gob SCENERY...
//
// ../README.md says which data the built-in weights came from.
package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"log"
	"os"

	"example.com/runpipe/stages/internal/face"
)

// options are the command's arguments.
type options struct {
	faces, check, to string
	scenery          []string
	effort           float64
}

func main() {
	var o options
	flag.StringVar(&o.faces, "faces", "",
		"a folder for each person, of 250x250 photographs with the eyes near (103.5, 112) and (146.5, 112)")
	flag.StringVar(&o.check, "check", "", "a folder of other scenery, which only calibrates the confidence")
	flag.StringVar(&o.to, "to", "", "the file to write the weights to")
	flag.Float64Var(&o.effort, "effort", 1, "a factor on the number of examples")
	flag.Parse()
	if o.scenery = flag.Args(); o.faces == "" || o.check == "" || o.to == "" || len(o.scenery) == 0 {
		log.Fatal("usage: train -faces DIR -check DIR -to FILE SCENERY...")
	}
	if err := train(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}

func train(ctx context.Context, o options) error {
	people, spare, peopleErr := readPeople(o.faces)
	scenes, scenesErr := readScenes(o.scenery...)
	otherScenes, err := readScenes(o.check)
	if err = errors.Join(peopleErr, scenesErr, err); err != nil {
		return err
	}
	faces, err := label(ctx, people)
	if err != nil {
		return err
	}
	log.Printf("learning from %d photographs of %d people, and %d scenes", len(faces), len(people), len(scenes))
	t := trainer{source: source{faces, scenes}, unseen: source{spare, otherScenes}, effort: o.effort, model: new(face.Model)}
	for _, learn := range []func(context.Context) error{t.learnScan, t.learnRough, t.learnClose, t.learnRefiners, t.calibrate} {
		if err := learn(ctx); err != nil {
			return err
		}
	}
	var file bytes.Buffer
	if err := gob.NewEncoder(&file).Encode(t.model); err != nil {
		return err
	}
	return os.WriteFile(o.to, file.Bytes(), 0o666)
}
