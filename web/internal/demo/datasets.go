package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth-portal/berth/models"
)

// withDatasets generates the replicas' files in the demo's own folder, and tells the federation where that is.
func withDatasets(federation, data string) (string, error) {
	root, err := filepath.Abs(filepath.Join(data, "sites"))
	if err != nil {
		return "", err
	}
	content, noise := make([]byte, models.MiB), rand.NewChaCha8([32]byte{})
	for replica, files := range map[string]int{"south/data/wing-scans": 24, "north/data/genomes": 8} {
		if err := os.MkdirAll(filepath.Join(root, replica), 0o700); err != nil {
			return "", err
		}
		for i := range files {
			_, _ = noise.Read(content) // It cannot fail.
			if err := os.WriteFile(filepath.Join(root, replica, fmt.Sprintf("%02d.dat", i+1)), content, 0o600); err != nil {
				return "", err
			}
		}
	}
	quoted, _ := json.Marshal(root) // A string always can be, and JSON is YAML.
	return strings.ReplaceAll(federation, `"/DEMO_DATA`, strings.TrimSuffix(string(quoted), `"`)), nil
}

// readDatasets books two analyses for the first night on which south is free. The first takes all of south,
// where the scans are, so the second goes to north and the scans follow it.
func (s seeder) readDatasets(ctx context.Context) error {
	actor, err := s.actor(ctx, "member")
	if err != nil {
		return err
	}
	req := models.Request{
		Name: "Wing scans, leading edge", Start: models.TimeOf(s.day(1)).Add(3 * models.Hour), Duration: models.Hour,
		Parts: []models.Part{{Site: "south", Hosts: 14, Datasets: []string{"wing-scans"}}},
	}
	offers, err := s.Bookings.Offers(ctx, actor, req)
	if err != nil {
		return err
	}
	req.Start, req.Parts[0].Site = offers[0].Start, ""
	if err := s.book(ctx, "member", req, false); err != nil {
		return err
	}
	req.Name, req.Parts = "Wing scans, trailing edge", []models.Part{{Hosts: 6, Datasets: []string{"wing-scans"}}}
	return s.book(ctx, "member", req, false)
}
