package main

import (
	"fmt"

	"github.com/spf13/cobra"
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
