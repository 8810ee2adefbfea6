package slurm

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Options is a site's options for sbatch, word by word.
type Options []string

// reserved is the options that would take an [Array] out of its submitter's hands, with their short forms.
var reserved = [][2]string{
	{"--array", "-a"}, {"--chdir", "-D"}, {"--output", "-o"}, {"--error", "-e"}, {"--dependency", "-d"},
	{"--clusters", "-M"}, {"--wait", "-W"}, {"--wrap"}, {"--test-only"},
	{"--quiet", "-Q"}, // with which sbatch prints no job number
}

// Validate reports a word that sbatch would take for the script, or an option that is not the site's to give.
func (o Options) Validate() error {
	for i, word := range o {
		isValue := i > 0 && strings.HasPrefix(o[i-1], "-") && !strings.Contains(o[i-1], "=")
		if !isValue && !strings.HasPrefix(word, "-") || word == "--" {
			return fmt.Errorf("%q is not an option; write it as sbatch does, such as --partition=short", word)
		}
	}
	for _, names := range reserved {
		if _, given := o.value(names[0], names[1]); given {
			return fmt.Errorf("cannot pass on %s, because runpipe submits and follows the jobs itself; leave it out", names[0])
		}
	}
	return nil
}

// value returns the last value of an option, however it is spelled. Short may be empty.
// As sbatch does, it takes any start of the long name, such as --cluster for --clusters.
func (o Options) value(long, short string) (value string, given bool) {
	for i, word := range slices.Backward(o) {
		name, value, joined := strings.Cut(word, "=")
		switch isLong := len(name) > len("--") && strings.HasPrefix(long, name); {
		case isLong && joined:
			return value, true
		case isLong || word == short && short != "":
			return strings.Join(o[i+1:min(i+2, len(o))], ""), true
		case short != "" && strings.HasPrefix(word, short):
			return word[len(short):], true
		}
	}
	return "", false
}

// CPUs returns the CPUs that o asks for each task, or 0.
func (o Options) CPUs() int {
	text, _ := o.value("--cpus-per-task", "-c")
	n, _ := strconv.Atoi(text) // sbatch reports a bad number
	return max(n, 0)
}

// AsksForMemory reports whether o or the environment does so in any of the ways, of which sbatch allows only one.
func (o Options) AsksForMemory() bool {
	inEnvironment := os.Getenv("SBATCH_MEM_PER_NODE")+os.Getenv("SBATCH_MEM_PER_CPU")+os.Getenv("SBATCH_MEM_PER_GPU") != ""
	names := []string{"--mem-per-cpu", "--mem-per-gpu"} // --mem is a start of both
	return inEnvironment || slices.ContainsFunc(names, func(name string) bool {
		_, given := o.value(name, "")
		return given
	})
}
