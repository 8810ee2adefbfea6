package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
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

// allMethods is the help topic that lists every method.
const allMethods = "methods"

const specSyntax = "A SPEC is name:key=value:key=value. A value may be a list (0,0.1,1) or a range (3..12, or 10..70..10 in steps of 10). Each key is shown with its default."

// helpCommand replaces cobra's, which knows only commands and answers an unknown name with status 0.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND|methods|METHOD]",
		Short:   "Explain a command, or the methods that a SPEC can name",
		Example: "  runpipe help run\n  runpipe help methods\n  runpipe help split\n  runpipe help lda",
		RunE: func(cmd *cobra.Command, args []string) error {
			if about, rest, err := cmd.Root().Find(args); err == nil && len(rest) == 0 {
				about.InitDefaultHelpFlag()
				about.InitDefaultVersionFlag()
				return about.Help()
			}
			if len(args) == 2 && args[0] == allMethods { // which reaches a method that shares a command's name
				args = args[1:]
			}
			topic := strings.Join(args, " ")
			if topics := helpTopics(cmd.Root()); !slices.Contains(topics, topic) {
				return usagef("there is no help on %q%s", topic, spec.Suggest(topic, topics))
			}
			printMethods(cmd.OutOrStdout(), topic)
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return helpTopics(cmd.Root()), cobra.ShellCompDirectiveNoFileComp
		},
	}
}

func helpTopics(root *cobra.Command) []string {
	topics := []string{allMethods}
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			topics = append(topics, cmd.Name())
		}
	}
	for _, table := range methodTables {
		topics = append(topics, table.flag)
		for _, method := range table.methods() {
			topics = append(topics, method.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(topics)))
}

// printMethods prints the methods that a topic stands for: all of them, those of one flag, or those with one name.
func printMethods(w io.Writer, topic string) {
	fmt.Fprintln(w, wrap(specSyntax, 0))
	for _, table := range methodTables {
		methods := table.methods()
		inAll := func(key stages.Key) bool {
			return !slices.ContainsFunc(methods, func(m stages.Description) bool {
				return !slices.ContainsFunc(m.Keys, func(k stages.Key) bool { return k.Name == key.Name })
			})
		}
		if topic != allMethods && topic != table.flag {
			if i := slices.IndexFunc(methods, func(m stages.Description) bool { return m.Name == topic }); i >= 0 {
				fmt.Fprintf(w, "\nFor --%s:\n", table.flag)
				printItem(w, "  "+topic, flagColumn, methods[i].Help)
				printKeys(w, methods[i].Keys)
			}
			continue
		}
		fmt.Fprintf(w, "\nMethods for --%s:\n", table.flag)
		for _, method := range methods {
			printItem(w, "  "+method.Name, flagColumn, method.Help)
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
		printItem(w, "    "+key.Name+"="+key.Default, flagColumn+2, help)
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
