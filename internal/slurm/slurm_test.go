package slurm

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCommand(t *testing.T) {
	a := Array{
		Dir: "/100%j", Script: "a.sh", Args: []string{"8"}, Indices: []int{0, 1, 2, 5, 7, 8}, Log: "a-",
		After: []string{"3", "4"}, Options: Options{"-p", "x"},
	}
	want := "sbatch -p x --parsable --chdir=/100%j --output=/100%%j/a-%a.log --array=0-2,5,7-8 " +
		"--dependency=afterok:3:4 --kill-on-invalid-dep=yes /100%j/a.sh 8"
	if got := strings.ReplaceAll(strings.Join(a.Command(), " "), `\`, "/"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestParseQueueKeepsOneFolder(t *testing.T) {
	const dir = "/a|b\nc/1"
	out := "1|0|RUNNING|None|/other|\n" +
		"2|0|PENDING|Resources|" + dir + "|\n" +
		"3|0|RUNNING|None|" + dir + "0|\n" +
		"4|N/A|CANCELLED|None|" + dir + "|\n"
	got := parseQueue(out, dir)
	if diff := cmp.Diff([]Task{{"2", 0, "PENDING", "Resources"}, {"4", -1, "CANCELLED", "None"}}, got); diff != "" {
		t.Fatal(diff)
	}
	if !got[0].Live() || got[1].Live() {
		t.Error("only the pending task is live")
	}
}

func TestHeld(t *testing.T) {
	for task, want := range map[Task]bool{
		{State: "PENDING", Reason: "JobHeldUser"}:                 true,
		{State: "PENDING", Reason: "JobHeldAdmin"}:                true,
		{State: "PENDING", Reason: "JobHoldMaxRequeue"}:           true,
		{State: "PENDING", Reason: "launch failed requeued held"}: true,
		{State: "REQUEUE_HOLD", Reason: "None"}:                   true,
		{State: "SPECIAL_EXIT", Reason: "JobHeldUser"}:            true,
		{State: "PENDING", Reason: "QOSUsageThreshold"}:           false,
		{State: "CANCELLED", Reason: "JobHeldUser"}:               false,
	} {
		if task.Held() != want || want && !task.Live() {
			t.Errorf("%+v: held %v, live %v", task, task.Held(), task.Live())
		}
	}
}

func TestOptions(t *testing.T) {
	for text, want := range map[string]struct {
		cpus          int
		memory, valid bool
	}{
		"":                              {0, false, true},
		"-p short -c 4":                 {4, false, true},
		"-c4 --cpus-per-task=8":         {8, false, true},
		"--cpus-per-task 2 --mem 1G":    {2, true, true},
		"--mem-per-cpu=1G --exclusive":  {0, true, true},
		"--mem-bind=local --account=a":  {0, false, true},
		"--wait-all-nodes=1 --deadline": {0, false, true},
		"partition=short":               {0, false, false},
		"--time=5 short":                {0, false, false},
		"--quiet":                       {0, false, false},
		"-Q":                            {0, false, false},
		"--qos=high -q low":             {0, false, true},
		"--array=1-3":                   {0, false, false},
		"--cpus-per-t=3 --mem-per-c 1G": {3, true, true},
		"--cluster-constraint=a":        {0, false, true},
		"--cluster=other":               {0, false, false},
		"--test":                        {0, false, false},
		"-o x.log":                      {0, false, false},
		"--wait":                        {0, false, false},
	} {
		o := Options(strings.Fields(text))
		if o.CPUs() != want.cpus || o.AsksForMemory() != want.memory || (o.Validate() == nil) != want.valid {
			t.Errorf("%q: %d CPUs, memory %t, error %v; want %+v", text, o.CPUs(), o.AsksForMemory(), o.Validate(), want)
		}
	}
}

func TestUnwantedVariables(t *testing.T) {
	for variable, want := range map[string]bool{
		"SBATCH_ERROR=x": true, "SBATCH_WAIT=1": true, "SBATCH_WAIT4SWITCH=1": false, "SBATCH_ACCOUNT=a": false,
	} {
		if unwanted(variable) != want {
			t.Errorf("%s: dropped is %t", variable, !want)
		}
	}
}

func TestAllocation(t *testing.T) {
	for _, c := range []struct {
		perTask, onNode, perNode, perCPU string
		cpus                             int
		memory                           int64
	}{{"", "", "", "", 0, 0}, {"", "4", "100", "", 4, 100 << 20}, {"3", "4", "", "100", 3, 300 << 20}, {"", "2", "0", "", 2, 0}} {
		t.Setenv("SLURM_CPUS_PER_TASK", c.perTask)
		t.Setenv("SLURM_CPUS_ON_NODE", c.onNode)
		t.Setenv("SLURM_MEM_PER_NODE", c.perNode)
		t.Setenv("SLURM_MEM_PER_CPU", c.perCPU)
		if cpus, memory := Allocation(); cpus != c.cpus || memory != c.memory {
			t.Errorf("%+v: got %d CPUs and %d bytes", c, cpus, memory)
		}
	}
}
