package kernel

import (
	"cmp"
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

const databaseFile = "main.sqlite"

// recordTable matches nfsdcld's tables of clients. It has two during a grace period.
var recordTable = regexp.MustCompile(`\brec-[0-9a-f]{16}\b`)

// Forget removes a client from the records, so that the grace period does not wait for it.
func (*Engine) Forget(ctx context.Context, records *store.Records, dead serverapi.DeadClient) error {
	const matches = "lower(CAST(id AS TEXT)) GLOB "
	if _, err := os.Lstat(filepath.Join(records.Directory(), databaseFile)); os.IsNotExist(err) {
		return nil
	}
	return editRecords(ctx, records.Directory(), func(table string) string {
		return fmt.Sprintf(`DELETE FROM "%s" WHERE %s'%s';`, table, matches, strings.Join(dead.Globs(), "' OR "+matches+"'"))
	})
}

// editRecords runs some statements for each table of clients.
func editRecords(ctx context.Context, directory string, statements func(table string) string) error {
	// On a root-layout disk a tenant may have written the database, so it may touch no other file.
	query := func(sql string) (string, error) {
		return child.Run(ctx, "sqlite3", "-safe", "-nofollow", "-batch", filepath.Join(directory, databaseFile), "PRAGMA trusted_schema=OFF; "+sql)
	}
	tables, err := query("SELECT group_concat(name, ' ') FROM sqlite_master WHERE type = 'table'")
	if !recordTable.MatchString(tables) {
		return errors.Wrap(cmp.Or(err, errors.New("they have no table of clients")), "read the client records")
	}
	var edits strings.Builder
	for _, table := range recordTable.FindAllString(tables, -1) {
		edits.WriteString(statements(table))
	}
	_, err = query(edits.String())
	return errors.Wrap(err, "edit the client records")
}
