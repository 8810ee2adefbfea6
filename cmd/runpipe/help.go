package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

const (
	stageAnnotation   = "stage"   // of a flag: the heading that it stands under
	methodsAnnotation = "methods" // of a command whose help lists the methods
)

// methodTables gives the methods that each flag takes, from the tables that validate them.
var methodTables = []struct {
	flag    string
	methods func() []stages.Description
}{
	{"prep", project.PrepMethods},
	{"project", project.Methods},
	{"fit", fit.Methods},
	{"split", score.Methods},
	{"degrade", project.DegradeMethods},
}

// printUsage prints the part of a command's help that follows its description.
func printUsage(cmd *cobra.Command) error {
	w := cmd.OutOrStdout()
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "Usage:\n  %s COMMAND\n\nCommands:\n", cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				printItem(w, "  "+sub.Name(), 14, sub.Short)
			}
		}
	} else {
		fmt.Fprintf(w, "Usage:\n  %s\n", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	}
	printFlags(w, cmd.Flags())
	if cmd.Annotations[methodsAnnotation] != "" {
		printMethods(w)
	}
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

func printFlags(w io.Writer, flags *pflag.FlagSet) {
	flags.SortFlags = false
	headings := []string{"Flags for loading", "Flags for projecting", "Flags for fitting", "Flags for scoring", "Flags"}
	for i, stage := range []string{"load", "project", "fit", "score", ""} {
		heading := "\n" + headings[i] + ":\n"
		flags.VisitAll(func(flag *pflag.Flag) {
			if strings.Join(flag.Annotations[stageAnnotation], "") != stage || flag.Hidden {
				return
			}
			value, help := pflag.UnquoteUsage(flag)
			if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
				help += " (default " + flag.DefValue + ")"
			}
			fmt.Fprint(w, heading)
			printItem(w, strings.TrimRight("  --"+flag.Name+" "+value, " "), 22, help)
			heading = ""
		})
	}
}

func printMethods(w io.Writer) {
	fmt.Fprintf(w, "\n%s\n", wrap("A SPEC is name:key=value:key=value. A value may be a list (0,0.1,1) or a range (3..12). Each key is shown with its default.", 0))
	for _, table := range methodTables {
		fmt.Fprintf(w, "\nMethods for --%s:\n", table.flag)
		methods := table.methods()
		inAll := func(key stages.Key) bool {
			return !slices.ContainsFunc(methods, func(m stages.Description) bool {
				return !slices.ContainsFunc(m.Keys, func(k stages.Key) bool { return k.Name == key.Name })
			})
		}
		for _, method := range methods {
			printItem(w, "  "+method.Name, 22, method.Help)
			printKeys(w, slices.DeleteFunc(slices.Clone(method.Keys), inAll))
		}
		if common := slices.DeleteFunc(slices.Clone(methods[0].Keys), func(k stages.Key) bool { return !inAll(k) }); len(common) > 0 {
			fmt.Fprintln(w, "  and for each of them")
			printKeys(w, common)
		}
	}
}

func printKeys(w io.Writer, keys []stages.Key) {
	for _, key := range keys {
		help := key.Help
		if len(key.Words) > 0 {
			help += " [" + key.Accepts() + "]"
		}
		printItem(w, "    "+key.Name+"="+key.Default, 24, help)
	}
}

// completeMethods lets the shell complete the names of a flag's methods, if it has any.
func completeMethods(cmd *cobra.Command, flag string) {
	for _, table := range methodTables {
		if table.flag != flag {
			continue
		}
		_ = cmd.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			var names []cobra.Completion
			for _, method := range table.methods() {
				names = append(names, cobra.CompletionWithDesc(method.Name, method.Help))
			}
			return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}) // fails only for a flag that is not there
	}
}
