// Package crashes tests that real processes on PostgreSQL and Redis keep Berth's promises while they are being killed.
package crashes
