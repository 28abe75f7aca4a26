package views

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// shortageText says in a sentence what is short, and by how much.
func shortageText(ctx context.Context, s models.Shortage) string {
	if s.Sentence != "" {
		return ProblemText(ctx, s.Sentence)
	}
	isCredits := strings.HasPrefix(s.What, credits)
	free := "only " + numberText(s.Free, isCredits)
	if s.Free == "0" || s.Free == "0s" {
		free = "none"
	}
	return fmt.Sprintf("Not enough %s: this needs %s, and can have %s.", inUnit(ctx, s.What), numberText(s.Needed, isCredits), free)
}

// ofWorkers gives the shortages of a session, whose instances are its workers.
func ofWorkers(shortages []models.Shortage) []models.Shortage {
	shortages = slices.Clone(shortages)
	for i := range shortages {
		shortages[i].What = strings.Replace(shortages[i].What, "instances", "room for workers", 1)
	}
	return shortages
}
