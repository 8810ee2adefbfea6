//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/runpipe/internal/slurm"
	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline/cluster"
)

// awkwardName would run a command, or expand as a log's pattern, if it were ever taken for anything but data.
const awkwardName = `it's "a" $(touch ran) ` + "`touch ran`; 100%j %%a"

// site is a user at the login node of the cluster that scripts/local-cluster starts.
type site struct {
	*testing.T
	dir, program string
	dataset      string
}

// onCluster skips the test unless that cluster is the one in use: a real one must never get test jobs.
// It goes by the configuration file, so as not even to ask another cluster its name.
func onCluster(t *testing.T, synthFlags string) *site {
	if testing.Short() {
		t.Skip("a cluster is too slow for -short")
	}
	conf, _ := os.ReadFile(os.Getenv("SLURM_CONF"))
	local := regexp.MustCompile(`^ClusterName=local\nSlurmctldHost=.*\(127\.0\.0\.1\)\n`).Match(conf)
	if !local || os.Getenv("SLURM_CLUSTERS")+os.Getenv("SBATCH_CLUSTERS") != "" {
		testenv.Missing(t, "the cluster that scripts/local-cluster starts")
	}
	s := &site{T: t, dir: filepath.Join(t.TempDir(), awkwardName)}
	s.program, s.dataset = filepath.Join(s.dir, "runpipe"), "faces "+awkwardName
	binary, err := os.ReadFile(testenv.Program(t, "runpipe"))
	s.check(err)
	s.check(os.Mkdir(s.dir, 0o700))
	s.check(os.WriteFile(s.program, binary, 0o700))
	t.Cleanup(func() {
		for _, dir := range s.folders() {
			s.check(slurm.Cancel(context.WithoutCancel(t.Context()), dir))
		}
	})
	s.call(s.program, append([]string{"synth", s.dataset}, strings.Fields(synthFlags)...)...)
	return s
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// call runs a command that must succeed.
func (s *site) call(name string, args ...string) string {
	s.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

// session is one `runpipe run` on the dataset.
type session struct {
	site           *site
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func (s *site) start(flags string) *session {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), 3*time.Minute)
	s.Cleanup(cancel)
	r := &session{site: s, cmd: exec.CommandContext(ctx, s.program, append([]string{"run", s.dataset}, strings.Fields(flags)...)...)}
	r.cmd.Dir, r.cmd.Stdout, r.cmd.Stderr = s.dir, &r.stdout, &r.stderr
	s.check(r.cmd.Start())
	return r
}

// end waits for an exit status, and for patterns in the standard error.
func (r *session) end(status int, patterns ...string) *session {
	r.site.Helper()
	_ = r.cmd.Wait()
	if got := r.cmd.ProcessState.ExitCode(); got != status {
		r.site.Fatalf("%q: the exit status is %d, want %d\n%s", r.cmd.Args[3:], got, status, &r.stderr)
	}
	r.site.match(r.stderr.String(), patterns...)
	return r
}

func (s *site) match(text string, patterns ...string) {
	s.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			s.Fatalf("there is no %q in\n%s", pattern, text)
		}
	}
}

// equalsLocal checks that r computed nothing itself, and that its text and its files are those of a run with no cluster.
func (r *session) equalsLocal(flags string) {
	s := r.site
	s.Helper()
	s.match(r.stderr.String(), "Computed nothing")
	local := s.start(flags + " --artifacts local").end(r.cmd.ProcessState.ExitCode())
	if want := strings.ReplaceAll(local.stdout.String(), "local/runs", "artifacts/runs"); r.stdout.String() != want {
		s.Errorf("the cluster printed\n%s\nand a local run\n%s", &r.stdout, want)
	}
	_, complaint, _ := strings.Cut(r.stderr.String(), "runpipe: ")
	if _, want, _ := strings.Cut(local.stderr.String(), "runpipe: "); complaint != want {
		s.Errorf("the cluster's error is %q, and a local run's %q", complaint, want)
	}
	for _, name := range []string{"results.csv", "predictions.arrow"} {
		got, want := s.glob("artifacts/runs/*/"+name), s.glob("local/runs/*/"+name)
		if len(got) != 1 || len(want) != 1 || s.read(got[0]) != s.read(want[0]) {
			s.Errorf("%q differs from %q", got, want)
		}
	}
}

func (s *site) glob(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(s.dir, pattern))
	return paths
}

// read returns a file's text, or "" if it is not there yet.
func (s *site) read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

func (s *site) folders() []string { return s.glob("artifacts/jobs/*/*") }

func (s *site) await(what string, happened func() bool) {
	s.Helper()
	for start := time.Now(); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}

// submission waits for the nth, counted from 1.
func (s *site) submission(n int) (sub cluster.Submission) {
	s.Helper()
	s.await("the jobs are submitted", func() bool {
		paths := s.glob("artifacts/jobs/*/" + strconv.Itoa(n) + "/submission.json")
		return len(paths) == 1 && json.Unmarshal([]byte(s.read(paths[0])), &sub) == nil
	})
	return sub
}

// states lists those of a submission's live tasks.
func (s *site) states(dir string) (states []string) {
	s.Helper()
	tasks, err := slurm.Queue(s.Context(), dir)
	s.check(err)
	for _, t := range tasks {
		if t.Live() {
			states = append(states, t.State)
		}
	}
	return states
}

func (s *site) awaitEnd(dir string) {
	s.Helper()
	s.await("the jobs end", func() bool { return len(s.states(dir)) == 0 })
}

// release lets go of jobs that were submitted with --hold.
func (s *site) release(sub cluster.Submission) {
	s.Helper()
	for _, stage := range sub.Stages {
		for _, a := range stage.Arrays {
			s.call("scontrol", "release", a.Job)
		}
	}
}

func sharesJob(sub cluster.Submission) string { return sub.Stages[len(sub.Stages)-1].Arrays[0].Job }

// awaitFirstSteps returns once a share has put some scores in the cache.
func (s *site) awaitFirstSteps() {
	s.Helper()
	s.await("some steps are cached", func() bool { return len(s.glob("artifacts/cache-*/*/score.*")) > 0 })
}

// resumed checks that a log's last run found some of its scored steps cached, and computed the others.
func (s *site) resumed(log string) {
	s.Helper()
	if !regexp.MustCompile(`Computed .*\d score steps?\. Reused [\d,]+ score steps?\.\n$`).MatchString(log) {
		s.Errorf("the task did not take up where it was stopped:\n%s", log)
	}
}
