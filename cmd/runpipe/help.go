package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	stageAnnotation      = "stage" // of a flag: the heading that it stands under
	firstFlagsAnnotation = "first" // of a command with many flags: those that its help shows first

	flagColumn = 22 // where the help of a flag starts
)

var flagHeadings = map[string]string{
	"": "Flags", "load": "Flags for loading", "project": "Flags for projecting", "fit": "Flags for fitting", "score": "Flags for scoring",
}

// printUsage prints the part of a command's help that follows its description.
func printUsage(cmd *cobra.Command) error {
	w := cmd.OutOrStdout()
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "Usage:\n  %s COMMAND\n\nCommands:\n", cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() || sub.Name() == "help" {
				printItem(w, "  "+sub.Name(), 14, sub.Short)
			}
		}
	} else {
		fmt.Fprintf(w, "Usage:\n  %s\n", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	}
	printFlags(w, cmd)
	return nil
}

// showHelp is the action of a command that only holds others. Without one, cobra answers an unknown name with help and status 0.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

func printItem(w io.Writer, name string, column int, help string) {
	if len(name) > column-2 {
		name += "\n" + strings.Repeat(" ", column)
	}
	fmt.Fprintf(w, "%-*s%s\n", column, name, wrap(help, column))
}

func printFlags(w io.Writer, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	first := strings.Fields(cmd.Annotations[firstFlagsAnnotation])
	if len(first) > 0 {
		fmt.Fprint(w, "\nFlags to start with:\n")
	}
	for _, name := range first {
		printFlag(w, flags.Lookup(name))
	}
	if flags.Lookup("split") != nil || flags.Lookup("fit") != nil {
		fmt.Fprint(w, "\n`runpipe help methods` lists what a SPEC can be; `runpipe help lda` shows one.\n")
	}
	stages := []string{"", "load", "project", "fit", "score"} // what is particular to the command comes first
	if len(first) > 0 {
		stages = append(stages[1:], "")
	}
	for _, stage := range stages {
		heading := "\n" + flagHeadings[stage] + ":\n"
		flags.VisitAll(func(flag *pflag.Flag) {
			if strings.Join(flag.Annotations[stageAnnotation], "") == stage && !flag.Hidden && !slices.Contains(first, flag.Name) {
				fmt.Fprint(w, heading)
				printFlag(w, flag)
				heading = ""
			}
		})
	}
}

func printFlag(w io.Writer, flag *pflag.Flag) {
	value, help := pflag.UnquoteUsage(flag)
	if flag.Name == "help" {
		help = "show this help"
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
		help += " (default " + flag.DefValue + ")"
	}
	printItem(w, strings.TrimRight("  --"+flag.Name+" "+value, " "), flagColumn, help)
}
