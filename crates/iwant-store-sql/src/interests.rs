//! Sellers, interests and their mail.
