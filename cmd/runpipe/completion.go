package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// addCompletion adds cobra's completion command, with the examples that it lacks.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short, completion.Example = "Write a script that completes commands in a shell", "  source <(runpipe completion bash)"
	completion.RunE = showHelp
	for _, shell := range completion.Commands() {
		shell.Example = fmt.Sprintf("  runpipe completion %[1]s > runpipe.%[1]s", shell.Name())
	}
}

// completeMethods lets the shell complete the names of a flag's methods.
func completeMethods(cmd *cobra.Command, flag string, methods []stages.Description) {
	names := slice.Map(methods, func(m stages.Description) string { return cobra.CompletionWithDesc(m.Name, m.Help) })
	complete := cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace)
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails only for a flag that is not there
}
