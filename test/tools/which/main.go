// Command which prints the path of a pinned tool, installing it first if need be.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/nfsrwx/nfsrwx/test/tools"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: which TOOL")
		os.Exit(2)
	}
	path, err := tools.Path(context.Background(), os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(path)
}
