// The stated limits of the service. docs/reference/service.md lists each with what happens past it.

/** IDs in one reply. */
export const MAX_COUNT = 100_000;
/** Numbers in one request for blocks, or in one INCRBY. */
export const MAX_BLOCK_COUNT = 1_000_000;
/** A batch is made this many IDs at a time, and other requests are served in between. */
export const SLICE = 2048;
/** The large lists of IDs that are being made or are not yet sent, and the size from which one counts. */
export const MAX_BATCH_BYTES = 134_217_728;
export const LARGE_BATCH_BYTES = 65_536;
export const MAX_BODY_BYTES = 65_536;
export const MAX_HEADER_BYTES = 16_384;
/** So much of an HTTP connection is read at a time, and no more until the requests in it are being answered. */
export const HTTP_TURN_BYTES = 2048;
/** After this many requests of one read, or this many bytes, a TCP connection waits for its turn. */
export const TURN_REQUESTS = 64;
export const TURN_BYTES = 8192;
/** One request of a TCP protocol. */
export const MAX_FRAME_BYTES = 65_536;
/** With this many replies waiting, or this many bytes unsent, a TCP connection is not read. */
export const MAX_PIPELINE = 1024;
export const MAX_UNSENT_BYTES = 262_144;
/** How long a client may leave a reply unread. */
export const UNREAD_MS = 30_000;
/** How long the requests under way may take once the server has stopped listening. */
export const DRAIN_MS = 10_000;
