package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/tables"
)

func predictCommand(con *console) *cobra.Command {
	p := &predictor{con: con, byStatus: map[string]int{}, output: table.Output{Command: "predict"}}
	cmd := &cobra.Command{
		Use:   "predict MODEL DATASET...",
		Short: "Name the people in images",
		Long: `Predict names the person in each image. A DATASET is an image, or anything that
run takes, with or without labels. With labels, it also reports the accuracy.
A higher score is a better match.`,
		Example: `  runpipe predict faces.model faces/synthetic-1/1.pgm
  runpipe predict faces.model faces --top 5 --to names.csv`,
		Args: arguments("MODEL", "DATASET..."),
	}
	flags := addModelFlags(cmd, con)
	cmd.Flags().IntVar(&p.top, "top", 3, "give the best `N` candidates")
	cmd.Flags().StringVar(&p.To, "to", "", "write the answers to `FILE`, a .arrow, .parquet or .csv, in place of printing them")
	cmd.Flags().BoolVar(&p.output.Force, "force", false, "replace the file of --to even if predict did not write it")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := flags.refuseIf(p.To == "", "without --to", "force"); err != nil {
			return err
		}
		if p.model, p.input, err = flags.openModel(cmd, args[0], args[1:]...); err != nil {
			return err
		}
		p.output.Inputs = tables.WithParts(slices.Concat(args, p.input.Load.Meta))
		p.Threshold, p.Note, p.Accuracy = p.model.Threshold, thresholdText(p.model), p.model.NewAccuracy()
		switch {
		case p.To != "":
			p.Predictions = []model.Prediction{}
			err = p.write(cmd.Context())
		case con.json:
			err = p.printJSON(cmd.Context())
		default:
			err = p.print(cmd.Context(), cmd.Flags().Changed("top"))
		}
		if err != nil {
			return err
		}
		if p.Tested == 0 { // the labels are folders' names, and not people whom the model knows
			p.Accuracy = nil
		}
		if err := con.result(p, p.printSummary); err != nil {
			return err
		}
		return refusal(p.Refused)
	}
	return cmd
}

// predictor is one use of the command. Its exported fields are what --json prints.
type predictor struct {
	// Predictions is empty with --to. Otherwise it is nil, since they have been printed as they came.
	Predictions []model.Prediction `json:"predictions,omitzero"`
	Refused     []load.Skip        `json:"refused,omitempty"`
	*model.Accuracy
	Images    int              `json:"images"`
	To        string           `json:"file,omitempty"`
	Threshold *model.Threshold `json:"threshold"`
	Note      string           `json:"note"`

	con    *console
	model  *model.Model
	input  model.Input
	top    int
	output table.Output
	// byStatus counts the answers.
	byStatus map[string]int
}

func (p *predictor) each(ctx context.Context, do func([]model.Prediction) error) (err error) {
	p.Refused, err = p.model.PredictEach(ctx, p.input, p.top, func(predictions []model.Prediction) error {
		err := do(predictions)
		p.Add(predictions)
		p.Images += len(predictions)
		for _, one := range predictions {
			p.byStatus[one.Status()]++
		}
		return err
	})
	return err
}

// printJSON prints the field "predictions" as the answers come.
func (p *predictor) printJSON(ctx context.Context) error {
	p.con.addFields([]byte(`"predictions":[`))
	defer p.con.printf("]")
	return p.each(ctx, func(predictions []model.Prediction) error {
		list, err := encodeJSON(predictions)
		if err != nil {
			return err
		}
		if p.Images > 0 {
			p.con.printf(",")
		}
		_, err = p.con.out.Write(list[1 : len(list)-1])
		return err
	})
}

// print shows the answers as they come.
// Unless they were asked for, the other candidates are left out where they would break the first lines.
func (p *predictor) print(ctx context.Context, askedForOthers bool) error {
	isNarrow := false
	return p.each(ctx, func(predictions []model.Prediction) error {
		rows := slice.Map(predictions, predictionRow)
		if p.Images == 0 {
			rows = slices.Insert(rows, 0, []string{"path", "label", "score", "other candidates"})
			isNarrow = !askedForOthers && tableWidth(rows) > p.con.width
		}
		if isNarrow {
			rows = slice.Map(rows, func(row []string) []string { return row[:len(row)-1] })
		}
		p.con.endProgress()
		p.con.table(rows)
		return p.con.out.Flush()
	})
}

func predictionRow(p model.Prediction) []string {
	label, others := p.Status(), p.Candidates
	if p.NoFace {
		return []string{p.Path, label, "", ""}
	}
	if p.Label != nil {
		label, others = *p.Label, others[1:]
	}
	texts := slice.Map(others, func(c model.Candidate) string { return fmt.Sprintf("%s %.3g", c.Label, withoutRoundoff(c.Score)) })
	return []string{p.Path, label, fmt.Sprintf("%.4g", withoutRoundoff(p.Score)), strings.Join(texts, ", ")}
}

// withoutRoundoff makes an image's distance from itself read as 0, and not as -4.166e-27.
func withoutRoundoff(score float64) float64 {
	if math.Abs(score) < 1e-12 {
		return 0
	}
	return score
}

func (p *predictor) printSummary() {
	switch {
	case p.To != "":
		parts := []string{english.Plural(p.Images, "image", "")}
		for _, status := range slices.Sorted(maps.Keys(p.byStatus)) {
			parts = append(parts, humanize.Comma(int64(p.byStatus[status]))+" "+status)
		}
		p.con.paragraph("Wrote %s: %s.", p.To, strings.Join(parts, ", "))
	case p.Images == 0:
		return
	default:
		p.con.printf("\n")
	}
	if p.Accuracy != nil {
		p.con.paragraph("%s", accuracyText(p.Accuracy))
	}
	p.con.paragraph("%s", p.Note)
}

func accuracyText(a *model.Accuracy) string {
	text := fmt.Sprintf("Accuracy %.2f%%: %s of %s of known people.",
		100*a.Rate, humanize.Comma(int64(a.Correct)), english.Plural(a.Tested, "image", ""))
	if fresh := a.Tested - a.Seen; fresh == 0 {
		text += " That proves nothing, because the model was trained on them all. A copy counts as its original."
	} else if a.Seen > 0 {
		text += fmt.Sprintf(" The model was trained on %d of them, and gets %.2f%% of the other %d. A copy counts as its original.",
			a.Seen, 100*float64(a.Correct-a.SeenCorrect)/float64(fresh), fresh)
	}
	if a.Strangers > 0 {
		text += fmt.Sprintf(" Of %s of other people, it turned away %d.", english.Plural(a.Strangers, "image", ""), a.TurnedAway)
	}
	return text
}
