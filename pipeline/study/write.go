package study

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/pipeline/internal/config"
)

// Write writes the table, the figures and the page, and records them as the named command's own. It removes the figures
// that the command drew before and has not drawn again, and sets aside any file of the user's that is in the way.
func (f *Findings) Write(ctx context.Context, command string) error {
	files := map[string]func(io.Writer) error{
		PageFile: f.writePage, "table.tex": f.Table.WriteLaTeX, "table.md": f.Table.WriteMarkdown, "table.csv": f.Table.WriteCSV,
	}
	for _, figure := range f.Figures {
		files[figure.Path+".svg"] = func(w io.Writer) error { return atomicfile.Bytes(figure.Lines.SVG())(w) }
		files[figure.Path+".pdf"] = figure.Lines.WritePDF
		files[figure.Path+".csv"] = figure.writeCSV
	}
	for _, method := range slice.Distinct(slice.Map(f.outcomes, func(o Outcome) string { return o.Method })) {
		if name := chart.Printable(method); chart.InPDF(name) != name {
			f.note(fmt.Sprintf("The PDF figures show %s as %s, since their font lacks those letters. The SVG files have them.",
				name, chart.InPDF(name)))
		}
	}
	output, names := table.Output{Command: command}, slices.Sorted(maps.Keys(files))
	if err := f.spareInputs(names); err != nil {
		return err
	}
	warnings := make([][]string, len(names))
	err := parallel.For(ctx, len(names), func(i int) error {
		var data bytes.Buffer
		if err := files[names[i]](&data); err != nil {
			return err
		}
		return output.Keep(filepath.Join(f.Out, names[i]), data.Bytes(), func(text string) { warnings[i] = append(warnings[i], text) })
	})
	for _, text := range slices.Concat(warnings...) {
		f.note(text)
	}
	if err != nil {
		return err
	}
	return f.removeStale(output, names)
}

// removeStale removes the command's own figures, apart from the named files.
func (f *Findings) removeStale(output table.Output, names []string) error {
	earlier, _ := os.ReadDir(filepath.Join(f.Out, figuresFolder)) // There may be none.
	for _, entry := range earlier {
		if name := figuresFolder + "/" + entry.Name(); !slices.Contains(names, name) {
			if err := output.Remove(filepath.Join(f.Out, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// spareInputs refuses to write a file that one of the runs reads. Setting it aside would leave the study reading its own results.
func (f *Findings) spareInputs(names []string) error {
	output := table.Output{Force: true}
	for _, r := range f.study.Runs {
		output.Inputs = append(output.Inputs, config.InputPaths(config.Experiment(r.Experiment))...)
	}
	for _, name := range names {
		if path := filepath.Join(f.Out, name); output.Check(path) != nil {
			return fmt.Errorf("the study reads %s, and would write its results there; choose another folder with --out DIR", path)
		}
	}
	return nil
}

func (f *Findings) note(text string) {
	if f.study.OnNote != nil {
		f.study.OnNote(text)
	}
}
