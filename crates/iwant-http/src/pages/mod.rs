//! The pages that buyers and sellers see.
