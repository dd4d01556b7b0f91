//! Interest in an offer: putting buyer and seller in touch when both say yes.
