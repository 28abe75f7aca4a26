package app

import (
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/docs"
	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/workers/runner"
	"github.com/berth-portal/berth/views"
)

// mountPages adds all but those about people.
func (a *App) mountPages(e *echo.Echo) {
	handlers.Once{Receipts: guard.NewReceipts(a.Store, a.Clock), Log: a.Log}.Mount(e)
	reader := agenda.New(a.Store, a.Calendar)
	handlers.HomePage{Blocks: a.Blocks, Instruments: a.Instruments, Licences: a.Licences, Bookings: a.Bookings, Contracts: a.Contracts, Agenda: reader, Communities: a.Communities, Suggestions: a.suggestions()}.Mount(e)
	handlers.BookingPages{Blocks: a.Blocks, Instruments: a.Instruments, Licences: a.Licences, Bookings: a.Bookings, Workflows: a.Workflows, Waitlist: a.Waitlist, Sharing: a.Sharing, Sessions: a.Sessions, Links: a.Links, Contracts: a.Contracts, Agenda: reader, Images: a.Images, Datasets: a.Datasets, Queues: a.Queues}.Mount(e)
	handlers.ManualPages{Files: docs.Files}.Mount(e)
	handlers.FilePages{Files: a.Files}.Mount(e)
	handlers.ImagePages{Images: a.Images}.Mount(e)
	handlers.DatasetPages{Datasets: a.Datasets}.Mount(e)
	handlers.UsagePages{Usage: a.Usage}.Mount(e)
	handlers.ImportPages{Sites: a.Sites, Usage: a.Usage, Instruments: a.Instruments}.Mount(e)
	handlers.InstrumentPages{Instruments: a.Instruments, PublicURL: a.Settings.PublicURL}.Mount(e)
	handlers.CalendarPage{Agenda: reader, Queues: a.Queues}.Mount(e)
	handlers.RenamingPages{Federation: a.Federation}.Mount(e)
	handlers.InventoryPages{Instruments: a.Instruments, Agenda: reader, Licences: a.Licences, Sites: a.Sites, Pools: a.Pools, Communities: a.Communities, Maintenance: a.Maintenance, Bookings: a.Bookings, Survey: a.Survey(), Reservations: a.Reservations}.Mount(e)
	handlers.ContractPages{Contracts: a.Contracts, Sites: a.Sites, Statements: a.Statements}.Mount(e)
	handlers.StatementPages{Statements: a.Statements}.Mount(e)
	handlers.OutagePages{Outages: a.Outages, Sites: a.Sites}.Mount(e)
	handlers.ReplayPages{Comparisons: a.Comparisons}.Mount(e)
	handlers.NoticePages{Notices: a.Notices()}.Mount(e)
	handlers.Steps{Steps: runner.NewSteps(a.Store, a.Calendar)}.Mount(e)
}

func (a *App) suggestions() []views.Suggestion {
	if !a.Settings.Demo {
		return nil
	}
	return []views.Suggestion{
		{Title: "Book two sites at once", Link: "/book?what=hosts/north&count=4&what2=hosts/south&count2=2&pool.solver=2&pool.wind-tunnel=1&duration=2h",
			Sentence: "Hosts at north and south, two solver seats and the wind tunnel: all together, or not at all."},
		{Title: "Drag a booking", Link: "/calendar",
			Sentence: "Move one of yours on the calendar. If it clashes, Berth says what is short and what would work."},
		{Title: "Open an application", Link: "/session?application=notepad&count=1&duration=30min",
			Sentence: "Start a notepad on this machine, open it through the portal, and find what you save among the run's files."},
		{Title: "Watch one run", Link: "/book?what=hosts/lab&count=2&duration=2min&application=estimate-pi",
			Sentence: "Book two minutes on this machine, right away, and see the application's output arrive."},
		{Title: "Follow the data", Link: "/book?count=1&datasets=wing-scans&duration=5min",
			Sentence: "Work goes to south, where the scans are. Choose the lab in the comparison instead, and watch them arrive first."},
		{Title: "Fill a gap", Link: "/book?what=hosts/north&count=8&duration=12h&contract=aerodynamics-bronze",
			Sentence: "Queue cheap work that starts when there is room, and gives way to an urgent booking."},
		{Title: "Let the solver choose", Link: "/book?what=hosts&count=6&cores=16&duration=1h&when=queued&computing_share=0.9&task_bandwidth=500Mb/s&contract=aerodynamics-bronze",
			Sentence: "Say how queued work spends its time, and it is placed over north and south, as yesterday's “Blade shapes” was."},
	}
}
