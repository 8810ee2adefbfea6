package study

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/report"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/runs"
)

// PageFile is the name of the page that shows a whole study.
const PageFile = "index.html"

// Section is a further part of the page. Any of its parts may be empty.
type Section struct {
	Title, Text string
	Rows        [][]string // a table, whose first row is its headings
	Notes       []string
	Picture     string // the path of a file in the study's folder
}

//go:embed page.html
var pageText string

// page is what page.html shows.
type page struct {
	Name     string
	Style    template.CSS
	Sections []Section
	Table    template.HTML
	Figures  [][]Figure
	Runs     []pageRun
}

type pageRun struct {
	Outcome
	Report   template.URL
	Settings string
}

func (f *Findings) writePage(w io.Writer) error {
	var table strings.Builder
	if err := f.Table.WriteHTML(&table, func(figure *runs.Figure) string { return f.link(figure.Folder) }); err != nil {
		return err
	}
	p := page{Name: f.study.Name, Style: template.CSS(report.Style), Sections: f.Sections, Table: template.HTML(table.String())}
	p.Figures = group.Items(f.Figures, func(figure Figure) string { return figure.Group })
	for _, o := range f.outcomes {
		settings := strings.Join(config.Flags(config.Experiment(o.Experiment)), " ")
		p.Runs = append(p.Runs, pageRun{o, template.URL(f.link(f.study.Experiment(o.Run).Out)), cmp.Or(settings, "the defaults")})
	}
	layout, err := template.New(PageFile).Parse(pageText)
	if err != nil {
		return err
	}
	return layout.Execute(w, p)
}

// link returns the address of a run's report from the page. It is empty unless the run has finished.
func (f *Findings) link(folder string) string {
	path, err := filepath.Rel(runfiles.RealPath(f.Out), runfiles.RealPath(filepath.Join(folder, runfiles.Report)))
	if record := runfiles.Read(folder); err != nil || record.Unfinished || !record.Wrote(runfiles.Report) {
		return ""
	}
	return (&url.URL{Path: filepath.ToSlash(path)}).String()
}
