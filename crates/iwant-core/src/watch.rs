//! Standing Wants and the events that they deliver.
