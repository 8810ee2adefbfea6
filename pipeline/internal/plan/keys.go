package plan

import (
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
)

// A step's key is the digest of readable lines: its stage and version, its settings with the defaults
// filled in, and the keys of the steps that it reads. Paths, times and numbers of workers never enter.
//
// Raise a stage's version here when its output changes for all methods. A method has a version of its own.
const (
	ProjectVersion = "project 1"
	FitVersion     = "fit 1"
	ScoreVersion   = "score 10"
)

// MethodLine stands for a method with its settings.
func MethodLine(s stages.Spec) string {
	if script := s.Script(); script != nil { // wherever its file lies
		s = s.With("path", script.Identity)
	}
	return s.Canonical() + " version " + strconv.Itoa(s.Version())
}

// rowsLine stands for a list of rows.
func rowsLine(role string, rows []int) string {
	fixed := make([]int32, len(rows))
	for i, row := range rows {
		fixed[i] = int32(row)
	}
	return role + " " + store.Sum(raw.Bytes(fixed)).String()
}

// pairsLine stands for the rows of some pairs, which may be millions. A pair that lacks an image has none.
func pairsLine(role string, pairs []stages.Pair) string {
	const atOnce = 1 << 12
	hash, rows := xxh3.New(), make([]int32, 2*atOnce)
	for chunk := range slices.Chunk(pairs, atOnce) {
		for i, pair := range chunk {
			rows[2*i], rows[2*i+1] = int32(pair.A), int32(pair.B)
			if pair.Absent != 0 {
				rows[2*i] = -1
			}
		}
		_, _ = hash.Write(raw.Bytes(rows[:2*len(chunk)])) // a hash never fails
	}
	return role + " " + store.Digest(hash.Sum128().Bytes()).String()
}

// basisKey stands for the features that one projection gives to any row. The test rows have no part in it.
func basisKey(l *link, f *Fold) store.Key {
	lines := []string{ProjectVersion, l.line, "input " + l.sourceKey(f).String()}
	if l.learns {
		lines = append(lines, f.trainLine)
	}
	return store.NewKey(lines...)
}

// tableKey names a feature table with its basis. Only a table that is learned from the fold depends on its test rows.
func tableKey(l *link, f *Fold) store.Key {
	lines := []string{"table 2", "basis " + basisKey(l, f).String()}
	if l.learns && !l.isView {
		lines = append(lines, f.testLine)
	}
	return store.NewKey(lines...)
}

// featuresKey stands for the features that a projection, or a join of several, gives to any row.
func featuresKey(chain stages.Chain, links []*link, f *Fold) store.Key {
	if len(links) == 1 {
		return basisKey(links[0], f)
	}
	lines := []string{ProjectVersion, "join"}
	for i, l := range links {
		lines = append(lines, basisKey(l, f).String()+" weight "+chain[i].Text("weight"))
	}
	return store.NewKey(lines...)
}

// modelKey names a model. rowsLine stands for the rows that it is fitted to.
func modelKey(features store.Key, rowsLine, modelLine string) store.Key {
	return store.NewKey(FitVersion, modelLine, "features "+features.String(), rowsLine)
}

func trialKey(model store.Key, f *Fold, variant string) store.Key {
	return store.NewKey(ScoreVersion, variant, "model "+model.String(), f.testLine+f.blockLine)
}

// fitNames holds each fit's text for keys, which a large grid would otherwise format for every fold.
type fitNames []struct {
	variant, modelLine string
	model              int // its place in the grid's Models
}

func nameFits(g *config.Grid) fitNames {
	names := make(fitNames, len(g.Axes[config.Fit]))
	for m, places := range g.Models {
		line := MethodLine(g.Fit(places[0]).Model())
		for _, i := range places {
			names[i].variant, names[i].modelLine, names[i].model = g.Fit(i).Canonical(), line, m
			if g.Fit(i).Scripted() {
				names[i].variant = line
			}
		}
	}
	return names
}

// DataID stands for all that a run reads: the images, their columns, the folds and any joined tables.
func (p *Plan) DataID() store.Key { return p.dataID() }

func (p *Plan) digestData() store.Key {
	lines := []string{p.Data.Key.String()}
	for _, f := range p.Folds() {
		same := make([]byte, len(f.Pairs))
		for i, pair := range f.Pairs {
			same[i] = byte(linalg.Count(pair.Same))
		}
		lines = append(lines, f.ID()+store.Sum(same).String())
	}
	if absent := p.Index().AbsentPairs; absent != nil {
		lines = append(lines, "absent "+store.Sum(wire.AppendStrings(nil, absent)).String())
	}
	if whole := p.Index().WithBad; whole != nil {
		lines = append(lines, rowsLine("labels with bad files", whole.Labels))
	}
	for _, column := range p.Index().Whole().Columns {
		lines = append(lines, "column "+store.Sum(wire.AppendStrings([]byte(column.Name), column.Values)).String())
	}
	for _, table := range p.joined {
		lines = append(lines, table.keys()...)
	}
	for _, s := range p.scripts {
		lines = append(lines, s.Path+" "+s.Identity)
	}
	for _, in := range p.Inputs {
		for _, l := range in.named {
			if l.embedding != nil {
				lines = append(lines, l.line)
			}
		}
	}
	slices.Sort(lines)
	return store.NewKey(lines...)
}
