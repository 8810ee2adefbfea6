package results

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/report"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/align"
)

// alignedSheet returns the report's sheet of aligned faces, or nil if the run aligns none.
func (run *finishedRun) alignedSheet(ctx context.Context) (*report.Aligned, error) {
	faces := run.Data.Faces
	if faces == nil {
		return nil, nil
	}
	sheet, in := &report.Aligned{Found: run.Load.Align == align.Auto}, run.Inputs[0]
	var rows []int
	others := stages.Span(0, len(faces))
	if sheet.Found {
		slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(faces[a].Confidence, faces[b].Confidence) })
		sheet.Doubtful = min(len(faces)/2, report.MaxAligned)
		rows, others = slices.Clone(others[:sheet.Doubtful]), others[sheet.Doubtful:]
		slices.Sort(others)
	}
	rows = append(rows, slice.Spaced(others, report.MaxAligned)...)
	draw := step.Step[drawing]{
		Cache: run.Cache, Stage: "pictures", Label: "aligned faces, for the report", Form: drawingForm,
		Key: store.NewKey("aligned faces 1", in.Key.String(), fmt.Sprint(rows)),
		Compute: func(ctx context.Context) (d drawing, err error) {
			loaded, err := run.Data.Features(ctx, in.Size)
			if err == nil {
				d.faces, err = stages.Hold(ctx, loaded.Images(), rows)
			}
			return d, err
		},
	}
	d, err := draw.Get(ctx)
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		face := report.Face{Row: row, Image: d.faces[i]}
		sheet.Faces = append(sheet.Faces, report.AlignedFace{Face: face, Confidence: faces[row].Confidence})
	}
	sheet.Unclear = run.Data.Unclear()
	return sheet, nil
}
