package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/runpipe/internal/spec"
)

// makeStrict gives every flag of cmd, and of the commands under it, the checks of [strictValue].
func makeStrict(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Value = &strictValue{Value: flag.Value, name: flag.Name, siblings: cmd.Flags()}
	})
	for _, sub := range cmd.Commands() {
		makeStrict(sub)
	}
}

// strictValue refuses what package pflag would drop or misread in silence: a second value for a flag that
// holds one, an empty value, and the next flag taken for a missing value. It reads numbers as decimal.
type strictValue struct {
	pflag.Value
	name     string
	siblings *pflag.FlagSet
	earlier  string // the value that was given, if one was
}

// refusedValue is an error that is a whole message, without pflag's preamble.
type refusedValue struct{ error }

// explainFlagError words the error for a flag that could not be read. For an unknown one it suggests the nearest name.
func explainFlagError(cmd *cobra.Command, err error) error {
	if refused, ok := errors.AsType[refusedValue](err); ok {
		return refused
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		return fmt.Errorf("%w%s", err, spec.Suggest("--"+unknown.GetSpecifiedName(), names))
	}
	return err
}

func (v *strictValue) Set(text string) error {
	refuse := func(format string, args ...any) error {
		return refusedValue{fmt.Errorf("--"+v.name+" "+format, args...)}
	}
	_, repeats := v.Value.(pflag.SliceValue)
	next, _, _ := strings.Cut(text, "=")
	switch twice := !repeats && v.earlier != "" && v.earlier != text; {
	case strings.TrimSpace(text) == "":
		return refuse("is empty; give it a value, or leave it out")
	// The value of --sbatch is another program's flags.
	case strings.HasPrefix(next, "--") && v.siblings.Lookup(next[2:]) != nil && v.name != "sbatch":
		return refuse("needs a value, but the flag %s follows it", next)
	case twice && (v.name == "train" || v.name == "gallery" || v.name == "test"):
		return refuse("is given twice, as %q and as %q, and takes one value; to match either pattern, join them with |", v.earlier, text)
	case twice:
		return refuse("is given twice, as %q and as %q, and takes one value", v.earlier, text)
	}
	v.earlier = text
	switch v.Type() {
	case "int", "uint64":
		n, err := strconv.ParseUint(text, 10, 64)
		if v.Type() == "int" && (err == nil && n == 0 || text[0] == '-') { // every such flag counts something
			return refuse("takes a number from 1 up, not %s", text)
		} else if err != nil {
			return refuse("takes a whole number, not %q", text)
		}
		text = strconv.FormatUint(n, 10) // pflag follows Go's syntax, and would take 010 for 8
	case "float64":
		if x, err := strconv.ParseFloat(text, 64); err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return refuse("takes a number such as 0.5, not %q", text)
		}
	}
	return v.Value.Set(text)
}
