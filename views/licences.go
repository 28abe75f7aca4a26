package views

import (
	"context"
	"fmt"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// licencePlotHeight is in pixels.
const licencePlotHeight = 160

// licenceScale is the count at the top of the plot.
type licenceScale int

func scaleOf(pool models.Pool, use *display.LicenceUse) licenceScale {
	top := pool.Size
	for _, bar := range use.Bars {
		top = max(top, bar.Booked, bar.InUse)
	}
	return licenceScale(top)
}

// y leaves room above for the top count's label.
func (top licenceScale) y(seats int) int {
	return licencePlotHeight - (licencePlotHeight-8)*seats/int(top)
}

func licenceBarText(ctx context.Context, pool models.Pool, bar display.LicenceBar) string {
	used := ""
	if bar.Known {
		used = fmt.Sprintf(", %d in use", bar.InUse)
	} else if bar.Start <= ViewerOf(ctx).Now {
		used = ", use unknown"
	}
	return pool.Amount(bar.Booked) + " booked" + used + ", " + SpanText(ctx, bar.Span)
}

func licenceBarAddress(ctx context.Context, pool models.Pool, bar display.LicenceBar) string {
	return address("/calendar", "pool", pool.Name, "date", bar.Start.In(ViewerOf(ctx).Zone).Format(time.DateOnly))
}

func licenceSentence(pool models.Pool) string {
	switch {
	case pool.Server.Enforced:
		return "Its operator has set the server to give these seats to bookings alone. Book before you use one."
	case pool.Polled():
		return "Anyone who reaches the server can take a seat without booking. Berth does not promise such seats for an imminent start, and warns you if yours may be missing, but it cannot take them back."
	}
	return "Berth keeps bookings within the pool, but does not watch the licence server: someone who has not booked can still take a seat."
}

// licenceStep gives the lower and the higher count between which the line runs at a bar's start.
func licenceStep(bars []display.LicenceBar, i int) (from, to int) {
	if i == 0 || !bars[i-1].Known {
		return bars[i].InUse, bars[i].InUse
	}
	return min(bars[i-1].InUse, bars[i].InUse), max(bars[i-1].InUse, bars[i].InUse)
}
