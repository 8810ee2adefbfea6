package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"

	"example.com/runpipe/pipeline"
)

const (
	barInterval  = 200 * time.Millisecond // a phase that ends sooner never flashes a bar
	lineInterval = 5 * time.Second        // between lines of progress where there is no terminal
)

// meter shows one phase's progress. It goes by the clock, so that one long step is not a silence.
type meter struct {
	pipeline.Progress
	start   time.Time
	timer   *time.Timer
	bar     *progressbar.ProgressBar // nil until it is first drawn
	shown   bool
	printed string // the last line in a log, without its time left
}

// progress draws a bar on a terminal, and elsewhere prints a line now and then.
func (c *console) progress(p pipeline.Progress) {
	if c.quiet {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A phase may start again, as it does many times in reproduce.
	if m := c.meter; m == nil || m.Phase != p.Phase || m.Total != p.Total || m.Done > p.Done {
		c.meter.stop()
		c.meter = c.newMeter()
	}
	c.meter.Progress = p
}

func (c *console) newMeter() *meter {
	m := &meter{start: time.Now()}
	interval, show := lineInterval, m.printLine
	if c.terminal {
		interval, show = barInterval, m.drawBar
	}
	m.timer = time.AfterFunc(interval, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.meter != m {
			return
		}
		if m.Done < m.Total {
			if m.Kept > 0 && !m.shown {
				fmt.Fprintf(os.Stderr, "Kept %s from an earlier run.\n", english.Plural(m.Kept, "finished step", ""))
			}
			m.shown = true
			show()
		}
		m.timer.Reset(interval)
	})
	return m
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.stop()
	c.meter = nil
}

func (m *meter) share() float64 { return cmp.Or(m.Share, float64(m.Done)/float64(m.Total)) }

// status returns, for example, "fit: 42%, 10 of 25 steps".
func (m *meter) status() string {
	return fmt.Sprintf("%s: %d%%, %d of %d %s", cmp.Or(m.Stage, m.Phase), min(int(100*m.share()), 99), m.Done, m.Total, m.Unit)
}

// timeLeft is empty until enough is done for it to mean something. It is rounded, so that it does not flicker.
func (m *meter) timeLeft() string {
	elapsed, share := time.Since(m.start), m.share()
	if share < 0.05 || elapsed < 2*time.Second {
		return ""
	}
	left, unit := time.Duration(float64(elapsed)*(1-share)/share), time.Second
	if left > 10*time.Minute {
		unit = time.Minute
	} else if left > 30*time.Second {
		unit = 10 * time.Second
	}
	return fmt.Sprintf(", about %v left", max(left.Round(unit), unit))
}

func (m *meter) printLine() {
	if status := m.status(); status != m.printed {
		m.printed = status
		fmt.Fprintln(os.Stderr, status+m.timeLeft())
	}
}

func (m *meter) drawBar() {
	if m.bar == nil {
		m.bar = progressbar.NewOptions(1000, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(12),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	m.bar.Describe(fmt.Sprintf("%s: %d/%d %s%s", cmp.Or(m.Stage, m.Phase), m.Done, m.Total, m.Unit, m.timeLeft()))
	_ = m.bar.Set(min(int(1000*m.share()), 999)) // a bar that cannot be drawn is no reason to stop
}

// clear takes the bar, if there is one, off the screen until it is next drawn.
func (m *meter) clear() {
	if m != nil && m.bar != nil {
		_ = m.bar.Clear()
	}
}

func (m *meter) stop() {
	if m != nil {
		m.timer.Stop()
		m.clear()
	}
}
