package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/model"
)

func trainCommand(con *console) *cobra.Command {
	var to string
	var falseAccept float64
	cmd := &cobra.Command{
		Use:   "train DATASET --to MODEL",
		Short: "Save one model, trained on all the images",
		Long: `Train fits one model to all the images, and saves it with its preprocessing for
predict. It takes one setting of each flag.`,
		Example: `  runpipe train faces --to faces.model
  runpipe train faces --recipe best --false-accept 0.01 --to faces.model`,
		Args: arguments("DATASET"),
	}
	flags := addExperimentFlags(cmd, con, allBut("split", "train", "test", "select", "keep-duplicates", "out"))
	flags.takeOne()
	cmd.Flags().Lookup("fit").Usage = "classify with `SPEC` (default lda)"
	cmd.Flags().StringVar(&to, "to", "", "write the model to `FILE`")
	cmd.Flags().Float64Var(&falseAccept, "false-accept", 0, "answer \"unknown\" to strangers, aiming to let through at most this `SHARE` of their images, such as 0.01")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, err := flags.experiment(args[0])
		if err = cmp.Or(err, model.CheckDestination(to)); err != nil {
			return err
		}
		if cmd.Flags().Changed("false-accept") && falseAccept == 0 {
			return usagef("no threshold can promise --false-accept 0; give a small share, such as 0.01")
		}
		m, err := pipeline.Train(cmd.Context(), e, falseAccept)
		if err != nil {
			return err
		}
		if err := m.Save(to); err != nil {
			return err
		}
		output := struct {
			Model     string           `json:"model"`
			Images    int              `json:"images"`
			Classes   int              `json:"classes"`
			Threshold *model.Threshold `json:"threshold"`
		}{to, m.Images, len(m.Classes), m.Threshold}
		return con.result(output, func() {
			con.paragraph("Wrote %s: %v with %v, from %d images of %d people.\n%s", to, m.Projection, m.Variant, m.Images, len(m.Classes), thresholdText(m))
		})
	}
	return cmd
}

func thresholdText(m *model.Model) string {
	t := m.Threshold
	if t == nil {
		return "This model has no threshold: it picks the closest known person, even for a stranger. To get \"unknown\", train with --false-accept 0.01."
	}
	return fmt.Sprintf("A score below %.4g is \"unknown\". That aims to let through at most %.4g%% of strangers' images on average, "+
		"going by %d of them; a look-alike will pass far more often. At that rate, cross-validation named %.1f%% of known people's images rightly.",
		t.Score, 100*t.FalseAccept, t.Strangers, 100*t.Identified)
}

func predictCommand(con *console) *cobra.Command {
	var top int
	cmd := &cobra.Command{
		Use:   "predict MODEL PATH...",
		Short: "Name the people in images or folders",
		Long:  "Predict names the person in each image, and in each image under a folder.\nA higher score is a better match.",
		Example: `  runpipe predict faces.model faces/synthetic-1/1.pgm
  runpipe predict faces.model faces/synthetic-2 --top 5 --json`,
		Args: arguments("MODEL", "PATH..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			if top < 1 {
				return usagef("--top takes a number from 1 up, not %d", top)
			}
			m, err := model.Open(args[0])
			if err != nil {
				return err
			}
			answers, err := m.Predict(cmd.Context(), args[1:], top)
			if err != nil {
				return err
			}
			output := struct {
				*model.Answers
				Threshold *model.Threshold `json:"threshold"`
				Note      string           `json:"note"`
			}{answers, m.Threshold, thresholdText(m)}
			return cmp.Or(con.result(output, func() { printPredictions(con, answers, output.Note) }), refusal(answers))
		},
	}
	cmd.Flags().IntVar(&top, "top", 3, "show the best `N` candidates")
	con.addFlags(cmd)
	return cmd
}

func printPredictions(con *console, answers *model.Answers, note string) {
	if len(answers.Predictions) == 0 {
		return
	}
	rows := [][]string{{"path", "label", "score", "other candidates"}}
	for _, p := range answers.Predictions {
		label, others := "unknown", p.Candidates
		if p.Label != nil {
			label, others = *p.Label, others[1:]
		}
		texts := make([]string, len(others))
		for i, c := range others {
			texts[i] = fmt.Sprintf("%s %.3g", c.Label, c.Score)
		}
		rows = append(rows, []string{p.Path, label, fmt.Sprintf("%.4g", p.Score), strings.Join(texts, ", ")})
	}
	con.table(rows)
	con.paragraph("\n%s", note)
}

// refusal reports together all the files that could not be used.
func refusal(answers *model.Answers) error {
	if len(answers.Refused) == 0 {
		return nil
	}
	lines := []string{english.Plural(len(answers.Refused), "file", "") + " could not be used:"}
	for _, file := range answers.Refused {
		lines = append(lines, "  "+file.Path+": "+file.Reason)
	}
	return errors.New(strings.Join(lines, "\n"))
}
