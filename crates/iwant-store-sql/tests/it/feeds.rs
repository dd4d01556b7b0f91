//! The contract for feeds, on both databases.

on_both_databases!(contract, iwant_store::contract::feeds::run);
