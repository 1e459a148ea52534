// SQLite is refused on tmpfs, which /tmp is on many systems. /var/tmp must outlast a restart, so it is on a disk.

import { statfsSync } from "node:fs";
import { tmpdir } from "node:os";

const TMPFS = 0x01021994;

if (process.platform === "linux" && statfsSync(tmpdir()).type === TMPFS) process.env.TMPDIR = "/var/tmp";
