package views

import (
	"math/rand/v2"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

func TestATableAddsUpAsShownAndNoAmountMovesByOverAHundredth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(most models.Credits) models.Credits { return models.Credits(random.Int64N(int64(most))) }
	for range 500 {
		rows := make([]display.Totals, 1+random.IntN(12))
		var net models.Credits
		for i := range rows {
			rows[i] = display.Totals{Charges: models.Credit + upTo(models.Credit), Fees: upTo(hundredth), Unusable: -upTo(models.Credit / 2)}
			net += rows[i].Net()
		}
		shown, sum := totalsAddingUp(rows, func(row *display.Totals) *display.Totals { return row })
		if sum.Net() != rounded(net) {
			t.Fatalf("%v is shown as %v", net, sum.Net())
		}
		for kind, left := range kindsOf(&sum) {
			for i := range shown {
				amount, exact := *kindsOf(&shown[i])[kind], *kindsOf(&rows[i])[kind]
				if amount%hundredth != 0 || max(amount-exact, exact-amount) >= hundredth {
					t.Fatalf("%v is shown as %v", exact, amount)
				}
				*left -= amount
			}
			if *left != 0 {
				t.Fatalf("column %d of %v is out by %v", kind, rows, *left)
			}
		}
	}
}

func TestAmountsAreWrittenOneWay(t *testing.T) {
	for amount, want := range map[models.Credits]string{
		0: "0.00", 11_133_333: "11.13", 1_250_500_000: "1,250.50", -500_000: "−0.50", 2000: "0.002", 999_999: "1.00",
	} {
		if got := amount.Text(); got != want {
			t.Errorf("%v is written %s, want %s", amount, got, want)
		}
	}
}
