package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// makeStrict gives every flag of cmd, and of the commands under it, the checks of [strictValue].
func makeStrict(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Value = &strictValue{Value: flag.Value, flag: flag, siblings: cmd.Flags()}
	})
	for _, sub := range cmd.Commands() {
		makeStrict(sub)
	}
}

// strictValue refuses what package pflag would drop or misread in silence: a second value for a flag that
// holds one, an empty value, and the next flag taken for a missing value. It reads numbers as decimal.
type strictValue struct {
	pflag.Value
	flag     *pflag.Flag
	siblings *pflag.FlagSet
	earlier  string // the value that was given, if one was
}

// refusedValue is an error that is a whole message, without pflag's preamble.
type refusedValue struct{ error }

// explainFlagError words the error for a flag that could not be read.
func explainFlagError(cmd *cobra.Command, err error) error {
	if refused, ok := errors.AsType[refusedValue](err); ok {
		return refused
	}
	return suggestFlag(cmd, err)
}

func (v *strictValue) Set(text string) error {
	_, repeats := v.Value.(pflag.SliceValue)
	next, _, _ := strings.Cut(text, "=")
	var err error
	switch {
	case strings.TrimSpace(text) == "":
		err = errors.New("is empty; give it a value, or leave it out")
	case strings.HasPrefix(next, "--") && v.siblings.Lookup(next[2:]) != nil && v.flag.Name != "sbatch": // whose value is another program's flags
		err = fmt.Errorf("needs a value, but the flag %s follows it", next)
	case !repeats && v.earlier != "" && v.earlier != text:
		err = fmt.Errorf("is given twice, as %q and as %q, and takes one value%s", v.earlier, text, oneValueAdvice(v.flag.Name))
	default:
		v.earlier = text
		text, err = plainNumber(v.Type(), text)
	}
	if err != nil {
		return refusedValue{fmt.Errorf("--%s %w", v.flag.Name, err)}
	}
	return v.Value.Set(text)
}

func oneValueAdvice(flag string) string {
	if flag == "train" || flag == "gallery" || flag == "test" {
		return "; to match either pattern, join them with |"
	}
	return ""
}

// plainNumber respells a number so that pflag, which follows Go's syntax, cannot take 010 for 8. Other values pass unchanged.
func plainNumber(kind, text string) (string, error) {
	switch kind {
	case "int", "int64", "uint64":
		sign, digits := "", text
		if rest, negative := strings.CutPrefix(text, "-"); negative {
			sign, digits = "-", rest
		}
		n, err := strconv.ParseUint(digits, 10, 64)
		if err != nil {
			return "", fmt.Errorf("takes a whole number, not %q", text)
		}
		return sign + strconv.FormatUint(n, 10), nil
	case "float64":
		if v, err := strconv.ParseFloat(text, 64); err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return "", fmt.Errorf("takes a number such as 0.5, not %q", text)
		}
	}
	return text, nil
}
