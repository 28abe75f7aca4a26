package store

import (
	"context"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// AddReceipt stores one, unless its digest is there already.
func (s *Store) AddReceipt(ctx context.Context, receipt models.Receipt) (added bool, err error) {
	result := s.with(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&receipt)
	return result.RowsAffected == 1, result.Error
}

// Receipt finds one by its digest.
func (s *Store) Receipt(ctx context.Context, digest string) (*models.Receipt, error) {
	return one[models.Receipt](s.with(ctx).Where("digest = ?", digest))
}

// SetReceiptAnswer completes a receipt.
func (s *Store) SetReceiptAnswer(ctx context.Context, digest, answer string) error {
	return s.with(ctx).Exec("UPDATE receipts SET answer = ? WHERE digest = ?", answer, digest).Error
}

// DeleteReceipts deletes those from before one time, and the answers of those from before another.
func (s *Store) DeleteReceipts(ctx context.Context, before, answersBefore models.Time) error {
	if err := s.with(ctx).Exec("DELETE FROM receipts WHERE at < ?", before).Error; err != nil {
		return err
	}
	return s.with(ctx).Exec("UPDATE receipts SET answer = '' WHERE at < ? AND answer <> ''", answersBefore).Error
}
