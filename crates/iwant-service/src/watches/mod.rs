//! Standing Wants: their operations, checks and deliveries.
