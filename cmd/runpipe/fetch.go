package main

import (
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/fetch"
)

func fetchCommand(con *console) *cobra.Command {
	return &cobra.Command{
		Use:   "fetch orl DIR",
		Short: "Download the ORL faces and check their digest",
		Long: `Fetch downloads the ORL faces (40 people, 10 images each) into DIR.
It writes nothing outside DIR, and overwrites nothing.`,
		Example:   "  runpipe fetch orl orl",
		Args:      arguments("the dataset's name", "DIR"),
		ValidArgs: []string{"orl"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] != "orl" {
				return usagef("there is no dataset %q to fetch; the one on offer is orl", args[0])
			}
			if err := fetch.ORL.Unpack(cmd.Context(), args[1]); err != nil {
				return err
			}
			con.paragraph("The ORL faces are in %s.\n\n%s", args[1], fetch.ORL.Credit)
			return nil
		},
	}
}
