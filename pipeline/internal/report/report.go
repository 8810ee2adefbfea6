// Package report writes a run's results as one self-contained HTML page, and its figures as SVG files.
//
// The page has no scripts and loads nothing. Its lists are capped, so its size does not grow with the
// dataset or the grid, and equal runs give equal bytes.
package report

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/score"
)

// pageName is the name of the page among the files that [Render] returns.
const pageName = "report.html"

var (
	//go:embed page.html
	pageSource string
	// Style is the style sheet of every page.
	//go:embed page.css
	Style string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{
		"text": text, "name": breakable, "words": func(s string) []string { return strings.Split(s, " ") },
		"percent": percent, "rate": rate, "points": points, "count": count, "some": english.Plural, "pValue": pValue,
	}
	return template.Must(template.New(pageName).Funcs(funcs).Parse(pageSource))
})

// Render returns the report's files by their paths: report.html, and figures/NAME.svg for each figure in it.
func Render(ctx context.Context, run *Run) (map[string][]byte, error) {
	p := newPage(run)
	jobs := []func(){func() { pageTemplate() }}
	if run.Pictures != nil {
		jobs = append(jobs, func() { p.Album = p.album(run.Pictures) })
	}
	for _, f := range p.figures {
		jobs = append(jobs, func() { f.SVG = template.HTML(f.draw()) })
	}
	err := parallel.For(ctx, len(jobs), func(i int) error {
		jobs[i]()
		return nil
	})
	if err != nil {
		return nil, err
	}

	files := map[string][]byte{}
	for _, f := range p.figures {
		files[f.Path] = []byte(f.SVG)
	}
	html := new(bytes.Buffer)
	if err := pageTemplate().Execute(html, p); err != nil {
		return nil, fmt.Errorf("writing %s: %w", pageName, err)
	}
	files[pageName] = html.Bytes()
	return files, nil
}

// A page is what the template shows.
type page struct {
	*Run
	Style             template.CSS
	Rankings          list[ranking]
	Sweeps            list[*figure]
	Plots             []curves
	Subgroups         []subgroups
	Verified          bool
	OfImages, OfPairs bool // what the drawn splits test
	OpenSet           bool
	Confusions        []confusions
	Album             *album
	Failures          list[tally]
	Failed            int
	AnyUnscored       bool
	Reasons           list[tally]
	TwinPairs         list[score.Twin]
	FirstNotes        list[string]
	FirstRateNotes    list[string]

	figures []*figure
}

func newPage(run *Run) *page {
	p := &page{Run: run, Style: template.CSS(Style)}
	splits := listOf(bySplit(run.Cells), maxSplits)
	p.Rankings.More = splits.More
	for n, s := range splits.Items {
		p.Rankings.Items = append(p.Rankings.Items, p.ranking(s, n))
	}
	p.Sweeps = p.sweeps()
	for _, s := range slice.First(splits.Items, drawnSplits) {
		c := p.curves(s)
		p.Plots = append(p.Plots, c)
		p.Verified = p.Verified || c.Verified != nil
		p.OpenSet = p.OpenSet || c.OpenSet != nil
		top := run.Cells[s.Places[0]]
		p.Subgroups = append(p.Subgroups, subgroupsOf(top)...)
		if top.Pairs != nil {
			p.OfPairs = true
			continue
		}
		p.OfImages = true
		if set := run.Curves[s.Places[0]]; set != nil {
			commonest := slice.First(set.Confusions, maxConfusions)
			p.Confusions = append(p.Confusions, confusions{label(top.Cell), top.Tested - top.Correct, commonest})
		}
	}
	failed := slice.Filter(run.Cells, func(r result.Result) bool { return r.Summary == nil })
	p.Failed = len(failed)
	p.AnyUnscored = slices.ContainsFunc(run.Cells, func(r result.Result) bool { return r.Summary != nil && r.Unscored > 0 })
	p.Failures = tallies(failed, func(r result.Result) string { return r.Error }, func(r result.Result) string { return label(r.Cell) })
	p.Reasons = tallies(run.Skipped, func(s load.Skip) string { return s.Reason }, func(s load.Skip) string { return s.Path })
	p.TwinPairs = listOf(firstOfEach(run.Twins, func(t score.Twin) int { return t.Test }), maxExamples)
	p.FirstNotes, p.FirstRateNotes = listOf(run.Notes, maxNotes), listOf(run.RateNotes, maxNotes)
	return p
}

// A figure is drawn once the whole page is laid out, so that all can be drawn at once.
type figure struct {
	Path, Caption string
	SVG           template.HTML // package chart escapes its text
	draw          func() []byte
}

// addFigure makes a safe and unused file name from name: a second cmc is cmc-2.
func (p *page) addFigure(name, caption string, draw func() []byte) *figure {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r > 'z' || !unicode.IsLetter(r) })
	stem := "figures/" + strings.Join(words, "-")
	f := &figure{Path: stem + ".svg", Caption: caption, draw: draw}
	for n := 2; slices.ContainsFunc(p.figures, func(g *figure) bool { return g.Path == f.Path }); n++ {
		f.Path = fmt.Sprintf("%s-%d.svg", stem, n)
	}
	p.figures = append(p.figures, f)
	return f
}

// text makes a user's text printable and of bounded length. The template then escapes it.
func text(s string) string {
	const longest = 600
	if s = chart.Printable(s); len(s) > longest {
		return strings.ToValidUTF8(s[:longest/2]+"…"+s[len(s)-longest/2:], "")
	}
	return s
}

var joints = strings.NewReplacer("_", "_<wbr>", "/", "/<wbr>")

// breakable is [text] for a person's name or a path, in which a line may end after an underscore or a slash.
func breakable(s string) template.HTML {
	return template.HTML(joints.Replace(template.HTMLEscapeString(text(s))))
}

// percent rounds to a tenth, but never to 0% or 100% from a rate that is neither.
func percent(rate float64) string { return prose.Percent(rate, 1) + "%" }

// rate is percent for what may be unknown.
func rate(r *float64) string {
	if r == nil {
		return "too few to say"
	}
	return percent(*r)
}

// points gives a difference between rates in points of a per cent.
func points(difference float64) string { return fmt.Sprintf("%.1f", 100*difference) }

func count(n int) string { return humanize.Comma(int64(n)) }
