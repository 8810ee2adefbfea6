package papers

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/results"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/score"
)

// examinationVersion goes into the cache key. Raise it when [examine] would give another answer.
const examinationVersion = "1"

// examination is the measurements that are not accuracies. It is made on the first fold.
type examination struct {
	ORL      bool
	Swap     swap
	Criteria []criterion
}

// sample is what the examination looks at: the first fold of an experiment, at its first size.
type sample struct {
	Index  *stages.Index
	Pixels *stages.Features
	stages.Fold
}

// examineFirstFold makes the examination on e's images, as a step of the score stage in e's cache.
// It also returns a reproduction that so far has only its dataset, its steps and the name of its folder.
func examineFirstFold(ctx context.Context, e pipeline.Experiment) (*Reproduction, examination, error) {
	ctx, p, err := plan.Start(ctx, config.Experiment(e), plan.Access{})
	if err != nil {
		return nil, examination{}, err
	}
	defer p.Close()
	in, folds := p.Inputs[0], p.Folds()
	s := step.Step[examination]{
		Cache: p.Cache, Stage: step.Score, Label: in.Label() + " papers",
		Key: store.NewKey("papers' study, version "+examinationVersion, "input "+in.Key.String(), folds[0].ID()),
		Compute: func(ctx context.Context) (examination, error) {
			pixels, err := in.Rows(ctx)
			if err != nil {
				return examination{}, err
			}
			return examine(ctx, sample{p.Index(), pixels, folds[0].Fold})
		},
		Form: &step.Form[examination]{
			Encode: func(found examination) []byte {
				entry, _ := json.Marshal(found) // an empty entry is computed again
				return entry
			},
			Decode: func(_ context.Context, entry []byte) (found examination, err error) {
				err = json.Unmarshal(entry, &found)
				return found, err
			},
		},
	}
	found, err := s.Get(ctx)
	return &Reproduction{
		Dataset: results.Describe(p.Data), ORL: found.ORL && len(folds) == 1,
		Stages: p.Cache.Ledger.Counts(), Out: results.Folder(p, p.Data.Name+"-papers"),
	}, found, err
}

func examine(ctx context.Context, s sample) (found examination, err error) {
	if found.ORL, err = isORL(s); err != nil {
		return found, err
	}
	if found.Swap, err = swapSingularValues(ctx, s); err != nil {
		return found, err
	}
	// Six pixels are few enough for two people's ten images to have a regular Sw.
	for _, size := range []stages.Size{s.Pixels.Images().Size(), {Width: 2, Height: 3}} {
		c, err := traceCriterion(ctx, s, size)
		if err != nil {
			return found, err
		}
		found.Criteria = append(found.Criteria, c)
	}
	return found, nil
}

// isORL reports whether s is ORL with each person's first five images in training, whatever the files' names and format.
func isORL(s sample) (bool, error) {
	const half, digest = 200, "32598039f868c373781716aa560b4925576755abc38284d379de8e5440d54b10"
	if len(s.Train) != half || len(s.Test) != half {
		return false, nil
	}
	hash, buf := sha256.New(), new([]byte)
	for _, row := range slices.Concat(s.Train, s.Test) {
		g, err := s.Pixels.Images().Read(row, buf)
		if err != nil {
			return false, err
		}
		fmt.Fprintf(hash, "%d %s", s.Index.Labels[row], g.Pix)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)) == digest, nil
}

// criterion is the MSD paper's F(c) for the first two people.
type criterion struct {
	Size   stages.Size
	C, F   []float64 // C[0] is 0
	Fisher float64   // Fisher's best ratio, where F crosses zero; 0 if Sw is singular
}

func traceCriterion(ctx context.Context, s sample, size stages.Size) (criterion, error) {
	const perDecade, lowest, highest = 10, -3, 3
	c := criterion{Size: size, C: []float64{0}}
	for step := lowest * perDecade; step <= highest*perDecade; step++ {
		c.C = append(c.C, math.Pow(10, float64(step)/perDecade))
	}
	_, labels := score.Classes(s.Index, s.Train)
	pair, _ := slices.BinarySearch(labels, 2)
	images, err := stages.Hold(ctx, s.Pixels.Images(), s.Train[:pair])
	if err != nil {
		return c, err
	}
	images = slice.Map(images, func(g stages.Gray) stages.Gray { return load.Resize(g, size) })
	p, err := fit.NewProblem(stages.FromImages(images), stages.Span(0, pair), labels[:pair])
	if err != nil {
		return c, err
	}
	c.F, c.Fisher, err = fit.ScatterDifference(ctx, p, 0, 1, c.C)
	if math.IsInf(c.Fisher, 1) {
		c.Fisher = 0
	}
	return c, err
}
