package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages"
)

// allMethods is the help topic that lists every method.
const allMethods = "methods"

const specSyntax = "A SPEC is name:key=value:key=value. " +
	"A value may be a list (0,0.1,1) or a range (3..12, or 10..70..10 in steps of 10). Each key is shown with its default."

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
	for _, s := range new(pipeline.Experiment).Settings() {
		for _, method := range s.Methods() {
			topics = append(topics, s.Name, method.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(topics)))
}

// printMethods prints the methods that a topic stands for: all of them, those of one flag, or those with one name.
func printMethods(w io.Writer, topic string) {
	fmt.Fprintln(w, wrap(specSyntax, 0))
	for _, s := range new(pipeline.Experiment).Settings() {
		methods := s.Methods()
		if methods != nil && (topic == allMethods || topic == s.Name) {
			printMethodsOf(w, s.Name, methods)
		} else if i := slices.IndexFunc(methods, func(m stages.Description) bool { return m.Name == topic }); i >= 0 {
			fmt.Fprintf(w, "\nFor --%s:\n", s.Name)
			printItem(w, "  "+topic, flagColumn, methods[i].Help)
			printKeys(w, methods[i].Keys)
		}
	}
}

// printMethodsOf prints a flag's methods, and once at the end the keys that they all have.
func printMethodsOf(w io.Writer, flag string, methods []stages.Description) {
	takers := map[string]int{}
	for _, method := range methods {
		for _, key := range method.Keys {
			takers[key.Name]++
		}
	}
	isCommon := func(key stages.Key) bool { return takers[key.Name] == len(methods) }
	fmt.Fprintf(w, "\nMethods for --%s:\n", flag)
	for _, method := range methods {
		printItem(w, "  "+method.Name, flagColumn, method.Help)
		printKeys(w, slices.DeleteFunc(slices.Clone(method.Keys), isCommon))
	}
	if common := slices.DeleteFunc(slices.Clone(methods[0].Keys), func(key stages.Key) bool { return !isCommon(key) }); len(common) > 0 {
		fmt.Fprintln(w, "  and for each of them")
		printKeys(w, common)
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
