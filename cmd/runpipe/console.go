package main

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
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
	inObject    bool // whether the JSON object has begun
	terminal    bool // whether standard error is one
	width       int  // of standard output
	noteWidth   int  // of standard error

	mu    sync.Mutex // guards standard error and the meter
	meter *meter     // nil between phases
}

func newConsole() *console {
	return &console{
		out: bufio.NewWriter(os.Stdout), width: widthOf(os.Stdout), noteWidth: widthOf(os.Stderr),
		terminal: term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb",
	}
}

// widthOf returns a terminal's columns. A file or a pipe has no limit, so that in a log a message stays on one line.
func widthOf(file *os.File) int {
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return math.MaxInt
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
	c.printf("%s\n", wordwrap.WrapString(fmt.Sprintf(format, args...), uint(min(textWidth, c.width))))
}

// wrap breaks text at spaces to fit the width, given that it starts at a column, to which later lines are indented.
func wrap(text string, column int) string { return wrapWithin(textWidth, text, column) }

func wrapWithin(width int, text string, column int) string {
	lines := wordwrap.WrapString(text, uint(max(width-column, 1)))
	return strings.ReplaceAll(lines, "\n", "\n"+strings.Repeat(" ", column))
}

// result prints v as JSON under --json, and otherwise calls text.
func (c *console) result(v any, text func()) error {
	c.endProgress()
	if c.json {
		if err := c.addJSON(v); err != nil {
			return err
		}
	} else {
		text()
	}
	return c.out.Flush()
}

// note prints what a user should know about the results, even under --quiet.
func (c *console) note(text string) { c.say("note: " + text) }

// say prints on standard error, clear of the progress bar.
func (c *console) say(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.clear()
	fmt.Fprintln(os.Stderr, wordwrap.WrapString(printable(text), uint(c.noteWidth)))
}

// hint prints what --quiet leaves out.
func (c *console) hint(format string, args ...any) {
	if !c.quiet {
		c.say(fmt.Sprintf(format, args...))
	}
}

func (c *console) complain(text string) { c.say("runpipe: " + text) }
