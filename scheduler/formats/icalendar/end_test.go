package icalendar_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/icalendar"
)

func TestOnlyAnEventWithALengthHasAnEnd(t *testing.T) {
	for length, ends := range map[models.Seconds]bool{0: false, 1: true} {
		text := icalendar.Of("https://berth.example.org", models.FeedEntry{UID: "a", Span: models.SpanOf(1_800_000_000, length)}).Serialize()
		if strings.Contains(text, "DTEND") != ends {
			t.Errorf("with a length of %d:\n%s", length, text)
		}
	}
}
