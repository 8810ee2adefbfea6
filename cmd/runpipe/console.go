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
	"unicode"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

const textWidth = 80

// console is where commands speak: results on standard output, progress and notes on standard error.
// It uses no colour, so NO_COLOR holds.
type console struct {
	out         *bufio.Writer
	json, quiet bool
	terminal    bool // whether standard error is one
	width       int  // that tables should fit

	mu    sync.Mutex // guards standard error and the meter
	meter *meter     // nil between phases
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
func (c *console) note(text string) { c.say(c.fit("note: " + text)) }

// fit breaks text between words on a terminal. In a log it stays on one line.
func (c *console) fit(text string) string {
	if c.terminal {
		return wordwrap.WrapString(text, uint(c.width))
	}
	return text
}

// say prints a line on standard error, clear of the progress bar.
func (c *console) say(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.clear()
	fmt.Fprintln(os.Stderr, printable(text))
}

// hint prints what --quiet leaves out.
func (c *console) hint(format string, args ...any) {
	if !c.quiet {
		c.say(c.fit(fmt.Sprintf(format, args...)))
	}
}

func (c *console) complain(text string) { c.say("runpipe: " + text) }
