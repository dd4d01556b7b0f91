use iwant_store::contract;

on_both_databases!(suite, contract::interests::run);
