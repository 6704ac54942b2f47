package kernel

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/child"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
)

// recordTable matches nfsdcld's tables of clients. It has two during a grace period.
var recordTable = regexp.MustCompile(`\brec-[0-9a-f]{16}\b`)

// Forget removes a client from the records, so that the grace period does not wait for it.
func (*Engine) Forget(ctx context.Context, records *store.Records, dead serverapi.DeadClient) error {
	database := filepath.Join(records.Directory(), "main.sqlite")
	if _, err := os.Lstat(database); os.IsNotExist(err) {
		return nil
	}
	// On a root-layout disk a tenant may have written the database, so it may touch no other file.
	query := func(sql string) (string, error) {
		return child.Run(ctx, "sqlite3", "-safe", "-nofollow", "-batch", database, "PRAGMA trusted_schema=OFF; "+sql)
	}
	tables, err := query("SELECT group_concat(name, ' ') FROM sqlite_master WHERE type = 'table'")
	if err != nil {
		return errors.Wrap(err, "read the client records")
	}
	const matches = "lower(CAST(id AS TEXT)) GLOB "
	var deletes strings.Builder
	for _, table := range recordTable.FindAllString(tables, -1) {
		fmt.Fprintf(&deletes, `DELETE FROM "%s" WHERE %s'%s';`, table, matches, strings.Join(dead.Globs(), "' OR "+matches+"'"))
	}
	_, err = query(deletes.String())
	return errors.Wrap(err, "edit the client records")
}
