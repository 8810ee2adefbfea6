package python

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
)

//go:embed driver.py
var driver string

// request and reply are the JSON of the messages that driver.py describes.
type request struct {
	Call    string            `json:"call"`
	Keys    map[string]string `json:"keys,omitempty"`
	Names   []string          `json:"names,omitempty"`
	Columns int               `json:"columns"`
	Sizes   []int             `json:"sizes,omitempty"`
}

type reply struct {
	Error         string
	Defines       []string
	Reads, States Reads
	Rows, Columns int

	matrix linalg.Matrix
}

// process is one interpreter that runs the driver. It serves one call at a time.
type process struct {
	cmd      *exec.Cmd
	requests io.Writer
	replies  *bufio.Reader
	ended    chan struct{} // closed once it and its children are gone
}

func start(interpreter, script string) (*process, error) {
	cmd := exec.Command(interpreter, "-c", driver, script)
	cmd.Stderr = os.Stderr
	isolate(cmd)
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start Python (%w); name an interpreter with --python", err)
	}
	p := &process{cmd, requests, bufio.NewReader(replies), make(chan struct{})}
	go func() {
		_ = cmd.Wait()    // This closes the pipes. Any call under way then fails, and reports the exit status.
		kill(cmd.Process) // Its children may have outlived it.
		close(p.ended)
	}()
	return p, nil
}

// call makes one exchange. After an error, the process is gone.
func (p *process) call(ctx context.Context, r request, parts ...[]byte) (*reply, error) {
	defer context.AfterFunc(ctx, func() { kill(p.cmd.Process) })()
	if p.send(r, parts) == nil {
		if answer, err := p.receive(); err == nil {
			return answer, nil
		}
	}
	// The pipe's own error says only that the process has gone. Its exit status says more.
	p.stop()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, fmt.Errorf("%s ended without an answer (%v); see anything that it printed above", p.cmd.Path, p.cmd.ProcessState)
}

func (p *process) send(r request, parts [][]byte) error {
	for _, part := range parts {
		r.Sizes = append(r.Sizes, len(part))
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(p.requests, "%10d%s", len(text), text); err != nil {
		return err
	}
	for _, part := range parts {
		if _, err := p.requests.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (p *process) receive() (*reply, error) {
	for {
		line, err := p.replies.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		text, isReply := bytes.CutPrefix(line, []byte("runpipe "))
		if !isReply { // a wrapper round the interpreter may print before the driver starts
			continue
		}
		answer := new(reply)
		if err := json.Unmarshal(text, answer); err != nil {
			return nil, err
		}
		answer.matrix = linalg.New(answer.Rows, answer.Columns)
		_, err = io.ReadFull(p.replies, raw.Bytes(answer.matrix.Data))
		return answer, err
	}
}

// stop gives the process a moment to close its files, and returns once it is gone.
func (p *process) stop() {
	defer time.AfterFunc(2*time.Second, func() { kill(p.cmd.Process) }).Stop()
	_ = p.send(request{Call: "stop"}, nil) // it may be gone already
	<-p.ended
}
