package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// examples has those of each command, by its path. A test runs their flags through its parser.
var examples = map[string]string{
	"weir": `
weir demo
weir serve --data ./data
weir apply shop.sql
weir sql -c 'SELECT * FROM sales'`,
	"weir serve": `
weir serve --data ./data
weir serve --data /var/lib/weir --memory 4GiB --backup-to file:///var/backups/weir
weir serve --config /etc/weir/weir.toml`,
	"weir sql": `
weir sql
weir sql -f schema.sql
weir sql -c 'SELECT * FROM sales' --format csv
weir sql --watch sales --format jsonl
weir sql --addr db.example.com:4566 --user ada --sslrootcert ca.pem`,
	"weir apply": `
weir apply shop.sql --dry-run
weir apply sources.sql views.sql
weir apply shop.sql --prune --yes`,
	"weir test": `
weir test shop.weirtest
weir test tests/ --run window`,
	"weir backup": `
weir backup --to file:///var/backups/weir
weir backup --to s3://backups/weir --addr db.example.com:4566 --password-file password.txt`,
	"weir backup list": `
weir backup list --from file:///var/backups/weir`,
	"weir backup verify": `
weir backup verify --from file:///var/backups/weir`,
	"weir backup prune": `
weir backup prune --from file:///var/backups/weir --keep 7`,
	"weir restore": `
weir restore --from file:///var/backups/weir --dry-run
weir restore --from file:///var/backups/weir --data ./data`,
	"weir broker": `
weir broker
weir broker --listen 127.0.0.1:19092`,
	"weir demo": `
weir demo
weir demo --for 20s`,
	"weir version": `
weir version`,
	"weir completion": `
weir completion bash > ~/.local/share/bash-completion/completions/weir
weir completion zsh > "${fpath[1]}/_weir"
weir completion fish > ~/.config/fish/completions/weir.fish`,
}

// addHelp gives each command its examples, and tells the shell which values are files.
func addHelp(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range append(descendants(root), root) {
		if lines, ok := examples[cmd.CommandPath()]; ok {
			cmd.Example = strings.ReplaceAll(lines, "\n", "\n  ")[1:]
		}
		if cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			_, completed := cmd.GetFlagCompletionFunc(flag.Name)
			switch value, _ := pflag.UnquoteUsage(flag); {
			case completed, value == "", value == "file", value == "URL":
			case value == "directory":
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
			default:
				completeFlag(cmd, flag.Name, nil)
			}
		})
	}
}

// completeFlag offers some values for a flag, and no file.
func completeFlag(cmd *cobra.Command, name string, values []string) {
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists, and has none yet
}
