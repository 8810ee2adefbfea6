// Package python calls the functions of a user's script, in interpreters that each serve many calls.
//
// Only numbers come back. A fitted object never leaves its process, so nothing that is stored can run code.
package python

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
)

// The functions that a script may define.
const (
	Embed       = "embed"
	Transformer = "transformer"
	Classifier  = "classifier"
)

// Reads gives the state of each thing that a script has read: the version of a package, or # and the digest of a file.
// A name is "script", or else a kind and a name, as in "package numpy". See state in driver.py.
type Reads map[string]string

// Script is a user's file, with the processes that run it. Once it is loaded, many goroutines may call it.
type Script struct {
	Path string
	// Identity stands for the script, and all that it reads, in cache keys. Its owner sets it.
	Identity string
	// OnReads, if set, is given all the reads whenever a call has added to them, before that call returns.
	OnReads func(Reads)

	interpreter string
	defines     []string
	slots       chan struct{} // one for each process that is at work

	mu      sync.Mutex
	idle    []*process
	reads   Reads
	changed error // see [Script.AddReads]
}

// New finds a script and its interpreter, which by default is the first of python3 and python on the PATH.
// It will run at most so many processes. The caller closes it.
func New(interpreter, path string, processes int) (*Script, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("cannot read the script %s: %w", path, errors.Unwrap(err))
	}
	names := []string{"python3", "python"}
	if interpreter != "" {
		names = []string{interpreter}
	}
	for _, name := range names {
		if found, err := exec.LookPath(name); err == nil {
			return &Script{Path: path, interpreter: found, slots: make(chan struct{}, max(processes, 1)), reads: Reads{}}, nil
		}
	}
	return nil, fmt.Errorf("%s needs Python, and there is no program %s; name an interpreter that has NumPy with --python",
		path, strings.Join(names, " or "))
}

// Load runs the script's top level, and returns what that read.
func (s *Script) Load(ctx context.Context) (Reads, error) {
	p, answer, err := s.startProcess(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	s.idle, s.defines = append(s.idle, p), answer.Defines
	return answer.Reads, nil
}

// Defines reports whether the script has the function. A nil script has none.
func (s *Script) Defines(function string) bool {
	return s != nil && slices.Contains(s.defines, function)
}

// Reads returns all that the script is known to read.
func (s *Script) Reads() Reads {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.reads)
}

// States returns the present state of things that the script has read at some time.
func (s *Script) States(ctx context.Context, names []string) (Reads, error) {
	if len(names) == 0 {
		return Reads{}, nil
	}
	answer, err := s.call(ctx, request{Call: "states", Names: names})
	if err != nil {
		return nil, err
	}
	return answer.States, nil
}

// Embed returns a row for each of the image files.
func (s *Script) Embed(ctx context.Context, keys map[string]string, files [][]byte) (linalg.Matrix, error) {
	answer, err := s.call(ctx, request{Call: Embed, Keys: keys}, files...)
	if err != nil {
		return linalg.Matrix{}, err
	}
	return answer.matrix, nil
}

// Fit makes the script's [Transformer] or [Classifier], fits it to the labelled rows train, and returns its features or
// scores for the rows x. Both matrices must be contiguous.
func (s *Script) Fit(
	ctx context.Context, function string, keys map[string]string, train linalg.Matrix, labels []float64, x linalg.Matrix,
) (linalg.Matrix, error) {
	if s == nil {
		return linalg.Matrix{}, errors.New("a method in Python runs only as part of an experiment")
	}
	r := request{Call: function, Keys: keys, Columns: x.Cols}
	answer, err := s.call(ctx, r, raw.Bytes(train.Data), raw.Bytes(labels), raw.Bytes(x.Data))
	switch {
	case err != nil:
		return linalg.Matrix{}, err
	case !answer.matrix.Finite():
		return linalg.Matrix{}, fmt.Errorf("%s: its %s returned NaN or Inf", s.Path, function)
	}
	return answer.matrix, nil
}

// call makes one exchange with a process, once there is a slot for it.
func (s *Script) call(ctx context.Context, r request, parts ...[]byte) (*reply, error) {
	select {
	case s.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-s.slots }()
	answer, err := s.exchange(ctx, s.takeIdle(), r, parts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	return answer, nil
}

// exchange calls p, or a new process if p is nil. Unless the process dies, it is left idle.
func (s *Script) exchange(ctx context.Context, p *process, r request, parts [][]byte) (answer *reply, err error) {
	if p == nil {
		if p, _, err = s.startProcess(ctx); err != nil {
			return nil, err
		}
	}
	if answer, err = p.call(ctx, r, parts...); err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.idle = append(s.idle, p)
	s.mu.Unlock()
	return answer, s.accept(answer)
}

// takeIdle returns the process that finished last, which may still hold the method that is wanted, or nil.
func (s *Script) takeIdle() (p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		p, s.idle = s.idle[last], s.idle[:last]
	}
	return p
}

// startProcess returns a new process that has loaded the script, and its reply.
func (s *Script) startProcess(ctx context.Context) (*process, *reply, error) {
	p, err := start(s.interpreter, s.Path)
	if err != nil {
		return nil, nil, err
	}
	answer, err := p.call(ctx, request{Call: "load"})
	if err == nil {
		err = s.accept(answer)
	}
	if err != nil {
		p.stop()
	}
	return p, answer, err
}

// accept takes in a reply's reads, and returns its error.
func (s *Script) accept(answer *reply) error {
	if err := s.AddReads(answer.Reads); err != nil || answer.Error == "" {
		return err
	}
	return errors.New(answer.Error)
}

// AddReads records more reads. If one differs from what was read earlier, it returns an error, and so does every later call:
// nobody can tell which of the processes have read the new state.
func (s *Script) AddReads(reads Reads) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := len(s.reads)
	for name, state := range reads {
		if earlier, ok := s.reads[name]; ok && earlier != state {
			s.changed = fmt.Errorf("%s changed during the run; run the command again", s.Title(name))
		} else {
			s.reads[name] = state
		}
	}
	if len(s.reads) > known && s.OnReads != nil {
		s.OnReads(maps.Clone(s.reads))
	}
	return s.changed
}

// Title returns what a user calls one of the script's reads.
func (s *Script) Title(name string) string {
	if _, title, ok := strings.Cut(name, " "); ok {
		return title
	}
	return filepath.Base(s.Path)
}

// Close ends the script's processes. No call may be under way.
func (s *Script) Close() {
	var stopping sync.WaitGroup
	for _, p := range s.idle {
		stopping.Go(p.stop)
	}
	stopping.Wait()
	s.idle = nil
}
