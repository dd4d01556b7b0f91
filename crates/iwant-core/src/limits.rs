//! The stated limits. Input past one is refused with its name and value.

/// Bytes in a request. The largest valid Want is well below it.
pub const REQUEST_BYTES: usize = 256 * 1024;
/// Bytes in a batch that a supplier or operator pushes.
pub const BATCH_BYTES: usize = 16 * 1024 * 1024;
/// Bytes in one record of a feed.
pub const RECORD_BYTES: usize = 1024 * 1024;
/// Bytes in a reply from another server.
pub const REPLY_BYTES: usize = 8 * 1024 * 1024;
/// Levels of nesting in a request's JSON.
pub const JSON_DEPTH: usize = 32;
/// Entries in a rule's list.
pub const LIST_ENTRIES: usize = 500;
/// Bytes in a Want's `x_*` fields together, or in an outcome's metadata.
pub const EXTENSION_BYTES: usize = 8 * 1024;
/// Bytes in a Want that is stored, as JSON. Each event and reply about it repeats it.
pub const WANT_BYTES: usize = 32 * 1024;
/// Characters in the title of a stored Want, at least (§4.1).
pub const WANT_TITLE_MIN_CHARS: usize = 5;
/// Characters in a Want's title (§4.1).
pub const WANT_TITLE_CHARS: usize = 200;
/// Characters in a Want's description (§4.2).
pub const WANT_DESCRIPTION_CHARS: usize = 2000;
/// Characters in a name or identifier.
pub const NAME_CHARS: usize = 256;
/// Characters in an idempotency token (§8.4).
pub const CLIENT_TOKEN_CHARS: usize = 128;
/// Matches in a response (§6.3).
pub const PAGE_SIZE: usize = 50;
/// Matches in a response when the caller names no `limit`.
pub const DEFAULT_PAGE_SIZE: usize = 20;
