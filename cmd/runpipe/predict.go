package main

import (
	"cmp"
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
	"example.com/runpipe/pipeline/model"
)

func predictCommand(con *console) *cobra.Command {
	p := &predictor{con: con, byStatus: map[string]int{}}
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
	cmd.Flags().BoolVar(&p.force, "force", false, "replace the file of --to even if runpipe did not write it")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := flags.refuseIf(p.To == "", "without --to", "force"); err != nil {
			return err
		}
		if p.model, p.input, err = flags.openModel(cmd, args[0], args[1:]...); err != nil {
			return err
		}
		p.Threshold, p.Note, p.Accuracy = p.model.Threshold, thresholdText(p.model), p.model.NewAccuracy()
		if p.To == "" {
			err = p.print(cmd.Context())
		} else {
			err = p.write(cmd.Context())
		}
		if err != nil {
			return err
		}
		if p.Tested == 0 { // the labels are folders' names, and not people whom the model knows
			p.Accuracy = nil
		}
		return cmp.Or(con.result(p, p.printSummary), refusal(p.Refused))
	}
	return cmd
}

// predictor is one use of the command. Its exported fields are what --json prints.
type predictor struct {
	model.Answers // the predictions are kept only for --json without --to
	*model.Accuracy
	Images    int              `json:"images"`
	To        string           `json:"file,omitempty"`
	Threshold *model.Threshold `json:"threshold"`
	Note      string           `json:"note"`

	con   *console
	model *model.Model
	input model.Input
	top   int
	force bool
	// byStatus counts the answers.
	byStatus map[string]int
}

func (p *predictor) each(ctx context.Context, do func([]model.Prediction) error) (err error) {
	p.Predictions = []model.Prediction{}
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

// print shows the answers as they come.
func (p *predictor) print(ctx context.Context) error {
	return p.each(ctx, func(predictions []model.Prediction) error {
		if p.con.json {
			p.Predictions = append(p.Predictions, predictions...)
			return nil
		}
		rows := slice.Map(predictions, predictionRow)
		if p.Images == 0 {
			rows = slices.Insert(rows, 0, []string{"path", "label", "score", "other candidates"})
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
	if a := p.Accuracy; a != nil {
		text := fmt.Sprintf("Accuracy %.2f%%: %s of %s of known people.", 100*a.Rate, humanize.Comma(int64(a.Correct)), english.Plural(a.Tested, "image", ""))
		if fresh := a.Tested - a.Seen; fresh == 0 {
			text += " That proves nothing, because the model was trained on them all."
		} else if a.Seen > 0 {
			text += fmt.Sprintf(" The model was trained on %d of them, and gets %.2f%% of the other %d.", a.Seen, 100*float64(a.Correct-a.SeenCorrect)/float64(fresh), fresh)
		}
		if a.Strangers > 0 {
			text += fmt.Sprintf(" Of %s of other people, it turned away %d.", english.Plural(a.Strangers, "image", ""), a.TurnedAway)
		}
		p.con.paragraph("%s", text)
	}
	p.con.paragraph("%s", p.Note)
}
