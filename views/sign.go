package views

import (
	"fmt"
	"strings"

	qr "github.com/piglig/go-qr"

	"github.com/berth-portal/berth/models"
)

// quietZone is the blank margin that a scanner needs, in modules.
const quietZone = 4

// Sign has the QR code that leads to an instrument's check-in.
type Sign struct {
	Pool          *models.Pool
	Address       string
	viewBox, path string
}

// NewSign draws one.
func NewSign(pool *models.Pool, publicURL string) (Sign, error) {
	sign := Sign{Pool: pool, Address: publicURL + PoolPath(pool.Name) + "/check-in"}
	code, err := qr.EncodeText(sign.Address, qr.Medium)
	if err != nil {
		return sign, fmt.Errorf("draw the QR code: %w", err)
	}
	var path strings.Builder
	for y := range code.Size() {
		for x := range code.Size() {
			if code.Module(x, y) {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	sign.viewBox, sign.path = fmt.Sprintf("%d %[1]d %d %[2]d", -quietZone, code.Size()+2*quietZone), path.String()
	return sign, nil
}
