import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Starts the Chromium that is on PATH. */
export function launch() {
  const places = process.env.PATH.split(delimiter).flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
  const executablePath = places.find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH; on Debian, run `apt-get install chromium`");
  return chromium.launch({ executablePath });
}
