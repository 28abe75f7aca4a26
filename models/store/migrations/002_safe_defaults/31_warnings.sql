-- A booking whose owners were told that it is at risk. The row stays after the all-clear, until the booking is over.
CREATE TABLE warnings (
    booking_id BIGINT PRIMARY KEY REFERENCES bookings,
    clear_from BIGINT NOT NULL,
    cleared    BOOLEAN NOT NULL
);
