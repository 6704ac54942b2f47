package main

import (
	"encoding/xml"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReportJudgesMediansAndRatios(t *testing.T) {
	var r report
	r.compare("a <b>", seconds, []float64{9, 3, 2}, "floor", []float64{1, 3}, 1.25)
	r.compare("c", seconds, []float64{0.125}, "floor", []float64{0.1}, 1.3)
	r.state("d", mebibytes, []float64{90}, noTarget)
	r.state("e", number, []float64{0, 1, 1}, 0)
	assert.Equal(t, []string{
		"| a <b> | 3.0 s (2.0 s to 9.0 s) | floor 2.0 s (1.0 s to 3.0 s) | 1.50 | 1.25, **missed** |",
		"| c | 125 ms | floor 100 ms | 1.25 | 1.3 |",
		"| d | 90 MiB |  |  |  |",
		"| e | 1 (0 to 1) |  |  | 0, **missed** |",
		"",
	}, strings.Split(r.markdown(), "\n")[2:])

	type rect struct {
		Width string `xml:"width,attr"`
	}
	var chart struct {
		Rect []rect `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal([]byte(r.svg()), &chart))
	assert.Equal(t, []string{"100%", "560", "373", "2", "467", "373", "2"}, each(chart.Rect, func(r rect) string { return r.Width }))
}

func TestAuditLeavesOutOnlyWatchesLocksAndThePast(t *testing.T) {
	log := auditLog{t.TempDir()}
	const now = `"requestReceivedTimestamp":"2030-01-01T00:00:00.000000Z"`
	require.NoError(t, os.WriteFile(log.file(), []byte(`{"verb":"create","requestReceivedTimestamp":"2020-01-01T00:00:00.000000Z"}
{"verb":"watch",`+now+`}
{"verb":"update","objectRef":{"resource":"leases","name":"openebs.io-nfsrwx"},`+now+`}
{"verb":"get","objectRef":{"resource":"leases","name":"node-1"},`+now+`}
{"verb":"patch","responseStatus":{"code":409},`+now+`}
{"verb":"cre`), 0o600))
	requests, err := log.since(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1, 1}, []int{len(requests), countOf(requests, request.writes), countOf(requests, request.failed)})
}

func TestMeasuresAsTyped(t *testing.T) {
	names, err := parseMeasures(" One, hundred ")
	require.NoError(t, err)
	assert.Equal(t, []string{"one", "hundred"}, names)
	for _, text := range []string{"", "100"} {
		_, err = parseMeasures(text)
		assert.ErrorContains(t, err, `"`+text+`"; choose among one, hundred`)
	}
}
