package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/mitchellh/go-wordwrap"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/runpipe/pipeline"
)

const (
	barDelay     = 150 * time.Millisecond // a phase that ends sooner never flashes a bar
	lineInterval = 5 * time.Second        // between lines of progress where there is no terminal
	textWidth    = 80
)

// console is where commands speak: results on standard output, progress and notes on standard error.
// It uses no colour, so NO_COLOR holds.
type console struct {
	out         *bufio.Writer
	json, quiet bool
	terminal    bool // whether standard error is one
	width       int  // that tables should fit

	mu    sync.Mutex
	phase string
	since time.Time // when the phase began or last printed a line
	bar   *progressbar.ProgressBar
}

func newConsole() *console {
	c := &console{out: bufio.NewWriter(os.Stdout), width: math.MaxInt}
	c.terminal = term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		c.width = width
	}
	return c
}

// addFlags gives a command --json and --quiet.
func (c *console) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.json, "json", false, "print one JSON object in place of text")
	cmd.Flags().BoolVarP(&c.quiet, "quiet", "q", false, "print no progress or hints")
}

// printable keeps a file name from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// printf writes to standard output. A failure to do so comes out when it is flushed.
func (c *console) printf(format string, args ...any) {
	fmt.Fprint(c.out, printable(fmt.Sprintf(format, args...)))
}

// paragraph prints prose, wrapped.
func (c *console) paragraph(format string, args ...any) {
	c.printf("%s\n", wrap(fmt.Sprintf(format, args...), 0))
}

// wrap breaks text at spaces to fit the width, given that it starts at a column, to which later lines are indented.
func wrap(text string, column int) string {
	return strings.ReplaceAll(wordwrap.WrapString(text, uint(textWidth-column)), "\n", "\n"+strings.Repeat(" ", column))
}

// table prints rows in aligned columns.
func (c *console) table(rows [][]string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\t", " ", "\n", " ")
	for _, row := range rows {
		for _, field := range row {
			fmt.Fprint(w, printable(oneLine.Replace(field)), "\t")
		}
		fmt.Fprintln(w)
	}
	w.Flush()
	for line := range strings.Lines(text.String()) {
		c.printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// result prints v as JSON under --json, and otherwise calls text.
func (c *console) result(v any, text func()) error {
	c.endProgress()
	if c.json {
		encoder := json.NewEncoder(c.out)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(v); err != nil {
			return err
		}
	} else {
		text()
	}
	return c.out.Flush()
}

// note prints what a user should know about the results, even under --quiet.
func (c *console) note(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != nil {
		_ = c.bar.Clear()
	}
	fmt.Fprintln(os.Stderr, printable(text))
}

// hint prints what --quiet leaves out.
func (c *console) hint(format string, args ...any) {
	if !c.quiet {
		c.note(fmt.Sprintf(format, args...))
	}
}

func (c *console) complain(text string) { c.note("runpipe: " + text) }

// progress draws a bar on a terminal, and elsewhere prints a line now and then.
func (c *console) progress(p pipeline.Progress) {
	if c.quiet {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.Phase != c.phase {
		c.dropBar()
		c.phase, c.since = p.Phase, time.Now()
	}
	switch waited := time.Since(c.since); {
	case c.terminal && waited >= barDelay && c.bar == nil:
		c.bar = progressbar.NewOptions(p.Total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.Phase),
			progressbar.OptionSetWidth(20), progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish())
	case !c.terminal && waited >= lineInterval:
		fmt.Fprintf(os.Stderr, "%s: %d of %d %s\n", p.Phase, p.Done, p.Total, p.Unit)
		c.since = time.Now()
	}
	if c.bar != nil {
		_ = c.bar.Set(p.Done) // a bar that cannot be drawn is no reason to stop
	}
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropBar()
}

func (c *console) dropBar() {
	if c.bar != nil {
		_ = c.bar.Clear()
	}
	c.bar, c.phase = nil, ""
}
