//go:build unix

package python

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the process a session of its own, so that Ctrl-C does not reach it, and [kill] reaches its children.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
