//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// longGrid keeps one CPU busy for some seconds, in steps of a few milliseconds.
const longGrid, longGridFaces = "--split kfold:repeats=4 --fit flmc:eta=1..60 ", "--classes 40 --size 16x16"

func TestSlurmGivesTheLocalResults(t *testing.T) {
	s := onCluster(t, "--classes 6 --size 16x16")
	const grid = "--size 16x16,8x8 --project meansvd:k=3..5 --project pixels --fit lda:dims=2,3 --fit flmc --split kfold:n=3 --select "
	s.start(grid+"--slurm 6").end(0, `1 load task \(job \d+\), then 6 share tasks \(jobs \d+, \d+\)`).equalsLocal(grid) // MaxArraySize is 4
	dir := s.submission(1).Dir
	s.match(s.read(dir, "load-0.log"), `Computed \d+ load steps\.`)
	s.match(s.read(dir, "share-4+1.log"), "share 5/6 starts on .* with --workers 1 --memory 256MiB", `Computed \d+ project`)
	s.match(s.call("scontrol", "show", "job", sharesJob(s.submission(1))), "MinMemoryNode=288M", "Requeue=1")
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the job folder is not private: %v, %v", info, err)
	}
	if ran := slices.Concat(s.glob("ran"), s.glob("artifacts/jobs/*/*/ran")); len(ran) > 0 {
		t.Errorf("a path was run as a command, and made %q", ran)
	}
	s.start(grid + "--slurm 2").end(0).equalsLocal(grid)
	if len(s.folders()) != 1 {
		t.Errorf("with every step cached, there was a second submission: %q", s.folders())
	}
}

func TestSlurmSplitsALargeLoad(t *testing.T) {
	s := onCluster(t, "--classes 10 --per-class 1001 --size 8x8")
	const grid = "--split first:train=5 --fit lda "
	s.start(grid+"--slurm 2 --sbatch=--mem-per-cpu=900").
		end(0, "2 decode tasks .*, then 1 load task .*, then 1 share task ").equalsLocal(grid)
	dir := s.submission(1).Dir
	s.match(s.read(dir, "decode-0.log"), "Computed 5,?005 load steps")
	s.match(s.read(dir, "decode-1.log"), "Computed 5,?005 load steps")
	s.match(s.read(dir, "load-0.log"), "Computed nothing")
	s.match(s.read(dir, "share-0.log"), "--memory 800MiB", `Computed \d+ project`) // the site's request, less the headroom
}

func TestSlurmMakesGoodARequeuedTask(t *testing.T) {
	s := onCluster(t, longGridFaces)
	run := s.start(longGrid + "--slurm 1")
	sub := s.submission(1)
	s.awaitFirstSteps()
	s.call("scontrol", "requeue", sharesJob(sub)+"_0")
	run.end(0).equalsLocal(longGrid)
	log := s.read(sub.Dir, "share-0.log")
	s.match(log, "(?s)share 0/1 starts.*REQUEUE.*share 0/1 starts")
	s.resumed(log)
}

func TestSlurmExplainsATaskThatIsRequeuedAndHeld(t *testing.T) {
	s := onCluster(t, longGridFaces)
	s.start(longGrid + "--slurm 1 --detach").end(0)
	job := sharesJob(s.submission(1))
	s.awaitFirstSteps()
	s.call("scontrol", "requeuehold", "State=SpecialExit", job+"_0")
	s.await("the task is held", func() bool { return slices.Equal(s.states(s.submission(1).Dir), []string{"SPECIAL_EXIT"}) })
	s.start(longGrid+"--slurm 1 --detach").end(0, `held \(SPECIAL_EXIT\).*scontrol release `+job)
}

func TestSlurmReportsACancelledTaskAndTheRepeatFinishesIt(t *testing.T) {
	s := onCluster(t, longGridFaces)
	run := s.start(longGrid + "--slurm 1")
	sub := s.submission(1)
	s.awaitFirstSteps()
	s.call("scancel", sharesJob(sub)+"_0")
	run.end(1, `lacks \d+ of the scored steps`,
		`share 0 \(job \d+_0\): CANCELLED; log: `+regexp.QuoteMeta(filepath.Join(sub.Dir, "share-0.log")),
		`\| .*JOB \d+ ON n. CANCELLED`)
	if run.stdout.Len() > 0 {
		t.Errorf("an unfinished run printed results:\n%s", &run.stdout)
	}
	s.start(longGrid+"--slurm 1").end(0, "Submitted 1 share task").equalsLocal(longGrid)
	s.resumed(s.read(s.submission(2).Dir, "share-0.log"))
}

func TestSlurmResubmitsOnlyATaskCancelledInTheQueue(t *testing.T) {
	s := onCluster(t, "--size 16x16")
	run := s.start("--slurm 3 --sbatch=--hold")
	sub := s.submission(1)
	s.call("scancel", sharesJob(sub)+"_1")
	s.release(sub)
	run.end(1, `share 1 \(job \d+_1\): .*never started`)
	if strings.Count(run.stderr.String(), "  share ") != 1 {
		t.Errorf("other tasks are blamed:\n%s", &run.stderr)
	}
	s.start("--slurm 3").end(0, "Submitted 1 share task").equalsLocal("")
	s.match(s.read(s.submission(2).Dir, "share-1.log"), `Share 1/3. Computed \d+ project`)
}

func TestSlurmSurvivesTwoCopiesOfATask(t *testing.T) {
	s := onCluster(t, longGridFaces)
	run := s.start(longGrid + "--slurm 1 --sbatch=--hold")
	sub := s.submission(1)
	s.call("sh", "-c", strings.Replace(sub.Stages[1].Arrays[0].Command, " --hold", "", 1))
	s.release(sub)
	s.await("both copies run", func() bool { return slices.Equal(s.states(sub.Dir), []string{"RUNNING", "RUNNING"}) })
	run.end(0).equalsLocal(longGrid)
	s.match(s.read(sub.Dir, "share-0.log"), `(?s)starts.*starts.*Computed \d+ project.*Computed \d+ project`)
	s.call(s.program, "cache", "verify")
}

func TestSlurmDetachesAndAttaches(t *testing.T) {
	s := onCluster(t, "--size 16x16")
	s.start("--slurm 2 --detach --sbatch=--hold").end(0, "Submitted")
	if decoded := s.glob("artifacts/cache-*/*/load.*"); len(decoded) > 0 {
		t.Errorf("the submitting host decoded images: %q", decoded)
	}
	s.start("--slurm 2 --detach").end(0, "still have 3 tasks queued or running", `held \(JobHeldUser\).*scontrol release \d+`)
	attached := s.start("--slurm 5")
	s.release(s.submission(1))
	attached.end(0, "none are submitted").equalsLocal("")
	s.start("--slurm 2 --detach").end(0).equalsLocal("")
	if len(s.folders()) != 1 {
		t.Errorf("there was a second submission: %q", s.folders())
	}
}

func TestSlurmCancelsItsJobsOnCtrlC(t *testing.T) {
	s := onCluster(t, longGridFaces)
	run := s.start(longGrid + "--slurm 4")
	sub := s.submission(1)
	s.awaitFirstSteps()
	s.check(run.cmd.Process.Signal(os.Interrupt))
	run.end(exitInterrupted, "Cancelled the jobs")
	if states := s.states(sub.Dir); slices.Contains(states, "PENDING") || slices.Contains(states, "RUNNING") {
		t.Errorf("the tasks are %v", states)
	}
	s.awaitEnd(sub.Dir)
	s.match(s.start(longGrid+"--slurm 4 --dry-run").end(0).stdout.String(), `share\.sh`)
}

func TestSlurmReportsFailedCellsAsALocalRunDoes(t *testing.T) {
	s := onCluster(t, "--size 16x16")
	const grid = "--project meansvd:k=3,500 "
	s.start(grid + "--slurm 2 --detach").end(0)
	s.awaitEnd(s.submission(1).Dir)
	s.start(grid+"--slurm 2 --detach").end(1, "2 of 4 cells failed").equalsLocal(grid)
	// Once they are reported, they are tried again.
	s.start(grid+"--slurm 2").end(1, "Submitted 2 share tasks", "2 of 4 cells failed")
}

func TestSlurmReportsABadImageAsALocalRunDoes(t *testing.T) {
	s := onCluster(t, "--size 16x16")
	s.check(os.WriteFile(filepath.Join(s.dir, s.dataset, "synthetic-1", "2.pgm"), []byte("P5 cut short"), 0o600))
	s.start("--slurm 2").end(1, "Submitted", "(?s)runpipe: 1 bad file.*2.pgm.*--skip-bad.*Logs: ")
	if logs := s.glob("artifacts/jobs/*/1/share-*.log"); len(logs) > 0 {
		t.Errorf("shares ran after the load had failed: %q", logs)
	}
}

func TestSlurmTellsHowDetachedJobsEnded(t *testing.T) {
	s := onCluster(t, "--size 16x16")
	s.start("--slurm 2 --detach --sbatch=--hold").end(0)
	sub := s.submission(1)
	s.call("scancel", sub.Stages[0].Arrays[0].Job)
	s.call("scontrol", "release", sharesJob(sub))
	s.awaitEnd(sub.Dir) // the shares must not wait for ever
	s.start("--slurm 2").end(0, "The earlier jobs have ended", `load 0 \(job \d+_0\): CANCELLED`, "Submitted 1 load task").equalsLocal("")
}

func TestSlurmPassesOnARefusal(t *testing.T) {
	s := onCluster(t, "--size 16x16")
	s.start("--slurm 2 --sbatch=--partition=nowhere").end(1, "Invalid partition name", "--sbatch")
}
