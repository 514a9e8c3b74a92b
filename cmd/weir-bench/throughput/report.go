package throughput

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/report"
)

const svgUsage = "also draw the results as a bar chart, in this SVG file"

func reportCommand() *cobra.Command {
	var svgPath string
	cmd := &cobra.Command{
		Use:   "report FILE",
		Short: "Print the Nexmark results that --json wrote, and run nothing",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			results, err := report.Load(args[0])
			if err != nil {
				return err
			}
			if len(results) == 0 {
				return fmt.Errorf("there are no results in %s", args[0])
			}
			return present(results, cmd.OutOrStdout(), svgPath)
		},
	}
	cmd.Flags().StringVar(&svgPath, "svg", "", svgUsage)
	return cmd
}

func present(results report.Results, out io.Writer, svgPath string) error {
	if err := results.Print(out); err != nil || svgPath == "" {
		return err
	}
	return os.WriteFile(svgPath, results.Chart(), 0o666)
}
