package icalendar_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/icalendar"
)

func TestAMailDoesNotRepeatALongDescriptionInFull(t *testing.T) {
	entries := make([]models.FeedEntry, 700)
	for i := range entries {
		entries[i] = models.FeedEntry{UID: "uid", Description: strings.Repeat("€", models.MaxDescription)}
	}
	file := icalendar.Invitations("https://berth.example.org", "berth@example.org", "guest@example.com", entries)[0].Calendar
	if shortened := strings.Count(file, "…"); len(file) > 1<<20 || shortened != len(entries) || !utf8.ValidString(file) {
		t.Errorf("%d bytes, with %d descriptions shortened", len(file), shortened)
	}
}
