// Runpipe evaluates classical face recognition over a dataset. Run `runpipe --help` for its commands.
//
// This package turns flags into calls of package pipeline, and their results into text.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages/load"
)

// The exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// version is set by the release build.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(execute(ctx, os.Args[1:]))
}

func execute(ctx context.Context, args []string) int {
	con := newConsole()
	root := newRoot(con)
	root.SetArgs(args)
	started := false // cobra's own errors all come before this
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(ctx)
	con.endProgress()
	if !started {
		con.json = asksForJSON(args)
	}
	_, isUsage := errors.AsType[*pipeline.UsageError](err)
	status, failure, advice := 0, "", ""
	switch {
	case err == nil:
	case ctx.Err() != nil:
		status, failure = exitInterrupted, "interrupted"
		fillsCache := slices.Contains([]string{"demo", "run", "reproduce", "study", "export", "train"}, cmd.Name())
		if fillsCache && !cmd.Flags().Changed("model") && !cmd.Flags().Changed("dry-run") {
			advice = "; the same command resumes from the steps that had finished"
		}
	case isUsage || !started:
		status, failure = exitUsage, err.Error()
		advice = fmt.Sprintf("\nSee `%s --help`.", cmd.CommandPath())
	default:
		status, failure = exitFailed, err.Error()
		if sizes, ok := errors.AsType[*load.SizesError](err); ok && sizes.Uncropped && cmd.Flags().Lookup("align") != nil {
			advice = ":\n  " + alignedCommand(cmd, args)
		}
	}
	if err := con.end(failure); err != nil && status == 0 {
		status, failure = exitFailed, err.Error()
	}
	if status != 0 {
		con.complain(failure + advice)
	}
	return status
}

// alignedCommand returns the user's command as it should be for photographs. It names a recipe unless they chose their own methods.
func alignedCommand(cmd *cobra.Command, args []string) string {
	added := []string{"--align", "auto"}
	choseMethods := slices.ContainsFunc([]string{"recipe", "size", "prep", "project", "fit"}, cmd.Flags().Changed) ||
		filepath.Ext(cmd.Flags().Arg(0)) == ".toml"
	if !choseMethods && (cmd.Name() == "run" || cmd.Name() == "train") {
		added = append(added, "--recipe", "best")
	}
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return shellescape.QuoteCommand(slices.Concat([]string{"runpipe"}, args[:end], added, args[end:]))
}

func newRoot(con *console) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "runpipe",
		Short: "Evaluate classical face recognition over a dataset",
		Long: `Runpipe evaluates classical face recognition over a folder of images. It loads
them, projects them, fits classifiers and scores them over cross-validation
folds. Every step is cached, so a rerun computes only what changed.`,
		Example: `  runpipe demo
  runpipe run faces`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.SetUsageFunc(printUsage)
	root.SetHelpCommand(helpCommand())
	root.AddCommand(
		demoCommand(con), runCommand(con), inspectCommand(con), runsCommand(con), compareCommand(con), tableCommand(con),
		studyCommand(con), reproduceCommand(con), exportCommand(con),
		trainCommand(con), predictCommand(con), enrollCommand(con), cacheCommand(con), fetchCommand(con), synthCommand(con),
	)
	addCompletion(root)
	makeStrict(root)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func usagef(format string, args ...any) error {
	return &pipeline.UsageError{Err: fmt.Errorf(format, args...)}
}
