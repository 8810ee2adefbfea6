package main

import (
	"fmt"
	"os"
	"time"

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
	timer *time.Timer
	bar   *progressbar.ProgressBar // nil until it is first drawn
}

// progress draws a bar on a terminal, and elsewhere prints a line now and then.
func (c *console) progress(p pipeline.Progress) {
	if c.quiet {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.meter == nil || c.meter.Phase != p.Phase || c.meter.Total != p.Total { // reproduce goes through each phase many times
		c.meter.stop()
		c.meter = c.newMeter()
	}
	c.meter.Progress = p
}

func (c *console) newMeter() *meter {
	m := new(meter)
	interval, show := lineInterval, m.printLine
	if c.terminal {
		interval, show = barInterval, m.drawBar
	}
	m.timer = time.AfterFunc(interval, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.meter == m && m.Done < m.Total {
			show()
		}
		if c.meter == m {
			m.timer.Reset(interval)
		}
	})
	return m
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.stop()
	c.meter = nil
}

func (m *meter) printLine() {
	fmt.Fprintf(os.Stderr, "%s: %d of %d %s\n", m.Phase, m.Done, m.Total, m.Unit)
}

func (m *meter) drawBar() {
	if m.bar == nil {
		m.bar = progressbar.NewOptions(m.Total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(m.Phase),
			progressbar.OptionSetWidth(20), progressbar.OptionShowCount())
	}
	_ = m.bar.Set(m.Done) // a bar that cannot be drawn is no reason to stop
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
